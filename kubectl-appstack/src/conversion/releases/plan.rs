//! How another controller released an application, in a stack's terms.

use appstack::plain;
use appstack::render::ChildKind;
use serde_json::{Map, Value, json};

use crate::conversion::Conversion;
use crate::conversion::group::entry::{Entry, Part};
use crate::conversion::group::{admitted, not_kept};
use crate::conversion::{name_of, tidy};

const MAX_STEPS: usize = 10;
const MAX_PERCENT_BY_PODS: i64 = 50;

#[derive(Clone, Copy, Debug, Default)]
pub struct Step {
    pub percent: i64,
    pub seconds: i64,
    pub approve: bool,
}

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// By name. A `job` is still a whole Job.
    checks: Map<String, Value>,
    /// Where it was asked for, and the header's name and value.
    pub header: Option<(String, Value)>,
    pub is_sticky: bool,
    /// The Service that users come by. The stack releases nothing unless that is its own.
    pub service: Option<String>,
    pub needs_route: bool,
    /// The names of the Services and pods that will no longer exist.
    pub gone: Vec<String>,
    pub hints: Vec<String>,
    /// The gates and analyses that the stack will not have.
    losses: Vec<String>,
}

impl Plan {
    /// Two analyses may share a metric, or only its name.
    pub fn check(&mut self, name: &str, kind: &str, settings: Value) {
        let plain: String =
            name.to_lowercase().chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(50).collect();
        let (name, check) = (plain.trim_matches('-'), Value::from_iter([(kind, settings)]));
        if !self.checks.values().any(|earlier| *earlier == check) {
            let is_free = !name.is_empty() && !self.checks.contains_key(name);
            let name = if is_free { name.to_owned() } else { format!("{name}-{}", self.checks.len() + 1) };
            self.checks.insert(name.trim_start_matches('-').to_owned(), check);
        }
    }

    pub fn has_checks(&self) -> bool {
        !self.checks.is_empty()
    }

    pub fn lose(&mut self, path: &str, why: &str) {
        self.losses.push(format!("{path} has no equal: {why}"));
    }

    /// For a field that guards nothing.
    pub fn leave_out(&mut self, path: &str) {
        self.hints.push(format!("{path} has no equal, and is left out"));
    }

    /// Accounts for each field of `section` that has not been `read`. One that is not known to be `harmless` may be a gate.
    pub fn account_for(&mut self, section: &Value, path: &str, read: &[&str], harmless: &[&str]) {
        let fields = section.as_object().into_iter().flatten();
        for (field, _) in fields.filter(|(field, value)| !value.is_null() && !read.contains(&field.as_str())) {
            if harmless.contains(&field.as_str()) {
                self.leave_out(&format!("{path}.{field}"));
            } else {
                self.lose(&format!("{path}.{field}"), "a stack has no such setting");
            }
        }
    }

    pub fn apply(mut self, mut conversion: Conversion, accepts_loss: bool) -> Result<Conversion, Vec<String>> {
        let spec = &conversion.stack["spec"];
        let has_route = !spec["httpRoute"].is_null();
        let own = spec["service"]["name"].as_str().unwrap_or(name_of(&conversion.stack));
        let has_service = conversion.absorbed.iter().any(|(kind, _)| *kind == ChildKind::Service);
        let lacking =
            (self.service.as_ref().filter(|name| !has_service || *name != own).map(|name| format!("Service/{name}")))
                .or_else(|| (self.needs_route && !has_route).then(|| "its HTTPRoute".to_owned()));
        if let Some(lacking) = lacking {
            let why = format!("{lacking} must select its pods by their own labels, and fit into the stack");
            return Err([why].into_iter().chain(conversion.outside).collect());
        }
        let is_by_route = has_route && spec["ingress"].is_null();
        self.fit_steps(is_by_route);
        if let Some((path, _)) = self.header.take_if(|_| !has_route) {
            self.lose(&path, "a stack matches a header only in its own HTTPRoute");
        }
        if self.is_sticky && !is_by_route {
            self.lose("spec.analysis.sessionAffinity", "a stack sets a cookie only in its own HTTPRoute");
        }
        let checks = self.finished_checks(&conversion.stack)?;
        if !self.losses.is_empty() && !accepts_loss {
            self.losses.push("pass --accept-loss to convert it without these".into());
            return Err(self.losses);
        }

        if !self.steps.is_empty() || !checks.is_empty() {
            let step = |it: &Step| json!({"percent": it.percent, "seconds": it.seconds, "approve": it.approve.then_some(true)});
            let mut canary = json!({
                "steps": self.steps.iter().map(step).collect::<Value>(), "sticky": (self.is_sticky && is_by_route).then_some(true),
                "preview": self.header.map(|(_, header)| json!({"header": header})),
            });
            plain::drop_empty(&mut canary);
            if !checks.is_empty() {
                canary["checks"] = checks.into();
                self.hints.push(
                    "its checks run in every step, and judge the canary against the serving pods, so an analysis's own \
                    interval, count and limit of failures are left out"
                        .into(),
                );
            }
            conversion.stack["spec"]["rollout"]["canary"] = canary;
        }
        admitted(&conversion.stack)
            .map_err(|errors| errors.iter().map(|it| format!("as a stack, {it}")).collect::<Vec<_>>())?;
        conversion.hints.extend(self.hints.into_iter().chain(self.losses.iter().map(|loss| format!("lost: {loss}"))));
        Ok(Conversion { stands_alone: true, ..conversion })
    }

    /// No step ever gives the canary more than it had.
    fn fit_steps(&mut self, is_by_route: bool) {
        let mut most = 100;
        for step in self.steps.iter_mut().rev() {
            let possible = if is_by_route || step.percent >= 100 { 100 } else { MAX_PERCENT_BY_PODS };
            most = most.min(possible).min(step.percent);
            if most < step.percent {
                let why =
                    if most == possible { "a larger share needs an HTTPRoute" } else { "a stack's steps only rise" };
                self.hints.push(format!("the weight {} becomes {most}, since {why}", step.percent));
                step.percent = most;
            }
        }
        self.steps.dedup_by(|next, step| step.percent == next.percent && join(step, *next));
        let count = self.steps.len();
        while self.steps.len() > MAX_STEPS {
            let joinable = (1..self.steps.len()).filter(|next| !self.steps[next - 1].approve);
            let Some(next) = joinable.min_by_key(|next| self.steps[next - 1].seconds + self.steps[*next].seconds)
            else {
                break;
            };
            let joined = self.steps.remove(next);
            join(&mut self.steps[next - 1], joined);
        }
        if self.steps.len() < count {
            self.hints.push(format!("its {count} steps become {MAX_STEPS}, which take the same time in all"));
        }
        if !is_by_route && self.steps.iter().any(|step| (1..100).contains(&step.percent)) {
            self.hints.push("with no HTTPRoute of its own, the canary's share follows from its number of pods".into());
        }
    }

    /// A Job's pod becomes its differences from the stack's.
    fn finished_checks(&mut self, stack: &Value) -> Result<Vec<Value>, Vec<String>> {
        let (host, mut finished) = (admitted(stack)?, Vec::new());
        for (name, mut check) in std::mem::take(&mut self.checks) {
            if let Some(job) = check.get("job").map(tidy::tidied) {
                let entry =
                    Entry::of(&name, Part::Check, &job, &host).map(|entry| (entry.lost_in(&host), entry.fields));
                match entry {
                    Ok((lost, mut fields)) if lost.is_empty() => {
                        fields.as_object_mut().map(|fields| fields.remove("name"));
                        check["job"] = fields;
                    }
                    Ok((lost, _)) | Err(lost) => {
                        self.lose(&format!("the Job of metric {name:?}"), &not_kept(&lost));
                        continue;
                    }
                }
            }
            check["name"] = json!(name);
            finished.push(check);
        }
        Ok(finished)
    }
}

/// An approval ends a step, so nothing can be added to one that has it.
fn join(step: &mut Step, next: Step) -> bool {
    let can = !step.approve;
    if can {
        (step.seconds, step.approve) = (step.seconds.saturating_add(next.seconds), next.approve);
    }
    can
}
