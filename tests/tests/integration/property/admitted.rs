//! Admitted means deployable.

use serde_json::Value;

use super::specs::{Case, without_holds};
use super::user::{Answer, User, manifest};
use super::{mistakes, run_cases};

#[derive(PartialEq)]
enum Fate {
    Deployed,
    RefusedLocally,
    RefusedByPreflight,
}

#[test]
fn whatever_the_webhook_admits_the_operator_can_apply() {
    let user = User::new();
    let mistakes = mistakes::all();
    // Every mistake is made once, and as many specs have none put in.
    let count = 2 * mistakes.len();

    let fates = run_cases(count.try_into().unwrap(), |number| {
        let mut case = Case::new(number);
        // The other test's case of this number may be holding them.
        let mut spec = without_holds(&case.next_spec());
        if let Some(mistake) = mistakes.get(usize::from(number)) {
            json_patch::merge(&mut spec, mistake);
        }
        fate(&user, &case.name, &spec).map_err(|fault| format!("{fault}\nspec: {spec}"))
    });

    let [deployed, local, preflight] = [Fate::Deployed, Fate::RefusedLocally, Fate::RefusedByPreflight]
        .map(|wanted| fates.iter().filter(|fate| **fate == wanted).count());
    let shares = format!("of {count} specs, {deployed} deployed, {local} refused locally, {preflight} by preflight");
    println!("{shares}");
    assert!(deployed >= count / 3 && preflight >= count / 3, "{shares}");
}

fn fate(user: &User, name: &str, spec: &Value) -> Result<Fate, String> {
    match user.create(name, spec)? {
        Answer::Admitted => user.deployed(name).map(|_| Fate::Deployed),
        Answer::Refused { .. } if !passes_the_local_rules(name, spec) => Ok(Fate::RefusedLocally),
        Answer::Refused { message } if message.contains("spec.") => Ok(Fate::RefusedByPreflight),
        Answer::Refused { message } => Err(format!("the refusal names no field of the stack: {message}")),
    }
}

fn passes_the_local_rules(name: &str, spec: &Value) -> bool {
    let mut object = manifest(name, spec);
    appstack::defaults::apply(&mut object);
    appstack::decode(&object).is_ok_and(|stack| appstack::validate(&stack).errors.is_empty())
}
