//! What the common libraries call their metrics and labels.

use super::line::{Label, value_of};

/// The one that tells most comes first.
pub const COUNTERS: [&str; 14] = [
    // OpenTelemetry, and Micrometer.
    "http_server_request_duration_seconds_count",
    "http_server_requests_seconds_count",
    "django_http_responses_total_by_status_view_method_total",
    "django_http_responses_total_by_status_total",
    "flask_http_request_duration_seconds_count",
    "flask_http_request_total",
    "starlette_requests_total",
    "http_requests_total",
    // prometheus-net, Rack and Yabeda.
    "http_requests_received_total",
    "http_server_requests_total",
    "rails_requests_total",
    "http_request_duration_seconds_count",
    "http_server_duration_milliseconds_count",
    "grpc_server_handled_total",
];

/// Each has a `_sum` and a `_count`.
pub const TIMERS: [&str; 9] = [
    "http_server_request_duration_seconds",
    "http_server_requests_seconds",
    "django_http_requests_latency_seconds_by_view_method",
    "flask_http_request_duration_seconds",
    "starlette_request_duration_seconds",
    "http_request_duration_seconds",
    "rails_request_duration_seconds",
    "http_server_duration_milliseconds",
    "grpc_server_handling_seconds",
];

pub const ROUTE_LABELS: [&str; 7] = ["route", "http_route", "handler", "view", "uri", "path", "grpc_method"];

const STATUS_LABELS: [&str; 7] =
    ["code", "status", "status_code", "http_response_status_code", "http_status_code", "grpc_code", "grpc_status"];

/// Those that OpenTelemetry takes for the server's fault come first.
const GRPC_FAULTS: usize = 6;
const GRPC_CODES: [&str; 17] = [
    "unknown",
    "deadlineexceeded",
    "unimplemented",
    "internal",
    "unavailable",
    "dataloss",
    "canceled",
    "cancelled",
    "invalidargument",
    "notfound",
    "alreadyexists",
    "permissiondenied",
    "resourceexhausted",
    "failedprecondition",
    "aborted",
    "outofrange",
    "unauthenticated",
];

/// Whether a series counts the server's errors. `None` if no label of it has an HTTP status or a gRPC code.
pub fn is_error(labels: &[Label]) -> Option<bool> {
    STATUS_LABELS.into_iter().filter_map(|label| is_fault(value_of(labels, label)?)).max()
}

fn is_fault(status: &[u8]) -> Option<bool> {
    match status {
        [class @ b'1'..=b'5', b'0'..=b'9' | b'x' | b'X', b'0'..=b'9' | b'x' | b'X'] => Some(*class == b'5'),
        // A counter with `ok` may well have `error`, so only gRPC's own spelling counts.
        b"OK" => Some(false),
        _ => {
            let letters = || status.iter().filter(|byte| **byte != b'_').map(u8::to_ascii_lowercase);
            GRPC_CODES.iter().position(|code| letters().eq(code.bytes())).map(|index| index < GRPC_FAULTS)
        }
    }
}

/// `OpenMetrics` leaves `_total` out of a counter's name, and adds it to its series.
pub fn is_counter(name: &[u8], counter: &str) -> bool {
    let stem = counter.strip_suffix("_total").unwrap_or(counter).as_bytes();
    matches!(name.strip_prefix(stem), Some(b"" | b"_total"))
}

pub fn seconds_in_a_unit_of(timer: &str) -> f64 {
    if timer.contains("milliseconds") || timer.ends_with("_ms") { 0.001 } else { 1.0 }
}
