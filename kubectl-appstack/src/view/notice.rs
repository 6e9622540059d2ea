//! Errors and warnings.

use super::layout::Text;
use super::text::{BAD, BUSY, Line, WARN};
use crate::model::error::Error;
use crate::model::related::Unread;
use crate::model::suggestion::Suggestion;

pub fn error(error: &Error) -> Text {
    let message = || {
        let line = Line::new(BAD.bold(), "error: ").plain(error.to_string());
        Text::from(match error.suggestion() {
            Some(Suggestion { lead, command }) => line.plain(format!("; {lead}: ")).suggesting(&command),
            None => line,
        })
    };
    match error {
        Error::Differs | Error::Exited(_) | Error::Reported | Error::ReaderLeft => Text::default(),
        Error::NoDiff(cause) => self::error(cause),
        Error::Invalid { findings, .. } => Text::from(Line::new(BAD, error.to_string())).then(bullets(findings)),
        Error::Unconvertible { obstacles, .. } => message().then(bullets(obstacles)),
        Error::NoLoginProgram { hint: Some(hint), .. } => message().then(Text::verbatim(hint)),
        Error::Stalled { log: Some(log), .. } => super::progress::last_words(log).then(message()),
        Error::ConfigDiffers { namespace, differing, .. } => {
            let ways = differing.iter().map(|(name, snapshot)| {
                Line::from(format!("* {name}, whose snapshot is: "))
                    .suggesting(&format!("kubectl get configmap {snapshot} -n {namespace} -o yaml"))
            });
            message().then(ways.collect::<Text>())
        }
        _ => message(),
    }
}

pub fn bullets(items: &[String]) -> Text {
    items.iter().map(|item| Text::hanging(format!("* {item}").into(), 2)).collect()
}

pub fn hints(stack: &str, hints: &[String]) -> Text {
    hints.iter().map(|hint| Text::hanging(Line::new(BUSY, "Hint: ").plain(format!("{stack}: {hint}")), 2)).collect()
}

pub fn warning(message: &str) -> Line {
    Line::new(WARN.bold(), "Warning: ").plain(message)
}

/// Names what could not be read, so that its absence does not pass for "there are none".
pub fn gaps(Unread(unread): &Unread) -> Text {
    let (forbidden, failed): (Vec<_>, Vec<_>) =
        unread.iter().partition(|(_, error)| matches!(error, Error::Forbidden(_)));
    let forbidden: Vec<&str> = forbidden.iter().map(|(resource, _)| resource.as_str()).collect();
    let forbidden =
        (!forbidden.is_empty()).then(|| format!("you may not list {} in this namespace", forbidden.join(", ")));
    let failed = failed.iter().map(|(resource, error)| format!("{resource}: {error}"));
    forbidden.into_iter().chain(failed).map(|gap| Line::new(WARN, "Not shown: ").plain(gap)).collect()
}
