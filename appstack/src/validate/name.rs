//! A stack's name must also suit its children, which are stricter than a custom resource.

use crate::{
    AppStack, Findings,
    names::{MAX_LABEL_LENGTH, is_dns_word},
};

pub fn check(stack: &AppStack, findings: &mut Findings) {
    const PATH: &str = "metadata.name";
    let Some(name) = stack.metadata.name.as_deref().filter(|name| !name.is_empty()) else {
        if stack.metadata.generate_name.is_none() {
            findings.required(PATH, "give the stack a name");
        }
        return;
    };
    if name.len() > MAX_LABEL_LENGTH {
        findings.invalid(
            PATH,
            name,
            format_args!("must be at most {MAX_LABEL_LENGTH} characters, since it labels the pods"),
        );
    }
    if !is_dns_word(name) {
        findings.invalid(
            PATH,
            name,
            "must be lower-case letters, digits and inner dashes, since it names the container",
        );
    } else if stack.spec.has_service() && name.starts_with(|c: char| c.is_ascii_digit()) {
        findings.invalid(PATH, name, "must start with a letter, since it names the Service");
    }
}
