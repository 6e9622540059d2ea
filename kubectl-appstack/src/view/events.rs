//! The latest events, oldest first.

use k8s_openapi::api::core::v1::Event;
use k8s_openapi::jiff::Timestamp;

use super::age;
use super::table::{self, Row};
use super::text::{FAINT, Line, PLAIN, Text, WARN};

const MAX_EVENTS: usize = 10;

pub fn render(events: &[Event], now: Timestamp) -> Text {
    // Every healthy pod reports four steps, which would crowd out the rest.
    let routine = |event: &Event| event.involved_object.kind.as_deref() == Some("Pod") && !is_warning(event);
    let mut events: Vec<&Event> = events.iter().filter(|event| !routine(event)).collect();
    if events.is_empty() {
        return Text::default();
    }
    // Most events are stamped in whole seconds. Within one, the order of storage is the best guide.
    events.sort_by_key(|event| {
        let stored = event.metadata.resource_version.as_ref().and_then(|version| version.parse::<u64>().ok());
        (last_seen(event).map(Timestamp::as_second), stored)
    });
    let latest = &events[events.len().saturating_sub(MAX_EVENTS)..];
    let header = table::header(["AGE", "TYPE", "OBJECT", "REASON", "MESSAGE"]);
    table::render(std::iter::once(header).chain(latest.iter().map(|event| row(event, now))))
}

fn row(event: &Event, now: Timestamp) -> Row {
    let text = |field: &Option<String>| field.clone().unwrap_or_default();
    let kind = match text(&event.involved_object.kind) {
        kind if kind == "HorizontalPodAutoscaler" => "HPA".into(),
        kind => kind,
    };
    let count = event.series.as_ref().and_then(|series| series.count).or(event.count).filter(|count| *count > 1);
    vec![
        age::since(last_seen(event), now).into(),
        Line::new(if is_warning(event) { WARN } else { PLAIN }, text(&event.type_)),
        format!("{kind}/{}", text(&event.involved_object.name)).into(),
        text(&event.reason).into(),
        Line::from(text(&event.message).trim())
            .styled(FAINT, count.map(|count| format!(" (x{count})")).unwrap_or_default()),
    ]
}

fn is_warning(event: &Event) -> bool {
    event.type_.as_deref() == Some("Warning")
}

/// The two event APIs fill different fields.
fn last_seen(event: &Event) -> Option<Timestamp> {
    let series = event.series.as_ref().and_then(|series| series.last_observed_time.as_ref());
    (series.map(|time| time.0))
        .or(event.last_timestamp.as_ref().map(|time| time.0))
        .or(event.event_time.as_ref().map(|time| time.0))
        .or(event.metadata.creation_timestamp.as_ref().map(|time| time.0))
}
