//! Adds the user's connection flags to the commands that the plugin suggests, so that they reach the same cluster.

use super::text::Line;

/// Each flag's name and value.
#[derive(Default)]
pub struct KeptFlags(pub Vec<(&'static str, String)>);

impl KeptFlags {
    pub(super) fn add_to(&self, line: &mut Line) {
        let (words, command) = line.split_at_command();
        let Some(arguments) = command.strip_prefix("kubectl ") else { return };
        let kept = self.0.iter().filter(|(flag, _)| suits(flag, arguments));
        let flags = kept.filter_map(|(flag, value)| Some(format!(" --{flag}={}", shlex::try_quote(value).ok()?)));
        // What follows `--` is the user's own command.
        let (end, flags) = (words.len() + command.find(" -- ").unwrap_or(command.len()), flags.collect::<String>());
        line.insert(end, &flags.into());
    }
}

fn suits(flag: &str, command: &str) -> bool {
    if command.starts_with("config ") {
        flag == "kubeconfig"
    } else if command.starts_with("create rolebinding ") {
        // An administrator runs this one, and its `--user` means something else.
        matches!(flag, "kubeconfig" | "context" | "cluster" | "server")
    } else {
        flag != "operator-namespace" || command.starts_with("appstack ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_gets_the_flags_that_it_takes() {
        let flags = [("kubeconfig", "my file"), ("user", "ann"), ("operator-namespace", "ops")];
        let flags = KeptFlags(flags.map(|(flag, value)| (flag, value.into())).into());
        for (before, after) in [
            ("kubectl get pods", "kubectl get pods --kubeconfig='my file' --user=ann"),
            ("kubectl config get-users", "kubectl config get-users --kubeconfig='my file'"),
            ("kubectl create rolebinding A", "kubectl create rolebinding A --kubeconfig='my file'"),
            (
                "kubectl appstack doctor",
                "kubectl appstack doctor --kubeconfig='my file' --user=ann --operator-namespace=ops",
            ),
            ("kubectl exec a -- sh", "kubectl exec a --kubeconfig='my file' --user=ann -- sh"),
        ] {
            let mut line = Line::from("it said: kubectl drain; see: ").suggesting(before);
            flags.add_to(&mut line);
            assert_eq!(line.split_at_command(), ("it said: kubectl drain; see: ", after));
        }
    }
}
