//! Runs one query for each side, and holds both values against the same limit.

#[cfg(test)]
mod tests;
mod values;

use std::time::Duration;

use appstack::PrometheusCheck;
use http::{HeaderMap, HeaderValue, header::AUTHORIZATION};
use serde_json::Value as Json;

use self::values::{Answer, Comparison, Scrape, Value};
use super::{Sampler, asker::Asker, sides::Sides};
use crate::model::{Basis, Reading};
use crate::outbound::{Call, Failure};

const TIMEOUT: Duration = Duration::from_secs(10);

/// One number takes far less.
const MAX_ANSWER_BYTES: usize = 64 << 10;

/// With more names, the URL would be too long for many proxies.
const MAX_PODS: usize = 50;

pub struct Query {
    query: String,
    comparison: Comparison,
}

impl Query {
    pub fn new(check: PrometheusCheck, basis: &Basis) -> Self {
        Self { comparison: Comparison::new(&check, basis), query: check.query }
    }

    async fn value(&self, pods: &[String], asker: &Asker) -> Answer {
        if pods.is_empty() { Ok(Value::NoSeries) } else { Ok(sample_in(&ask(&self.query, pods, asker).await?)?.1) }
    }

    /// Of several pods it is the one that was scraped longest ago. A counter of errors may have no series yet, and `up`
    /// then shows whether Prometheus knows the pods at all.
    async fn last_scrape(&self, pods: &[String], asker: &Asker) -> Result<Option<Scrape>, String> {
        let Some(own) = selector_in(&self.query).filter(|_| !pods.is_empty()) else { return Ok(None) };
        let up = matcher_in(own).map(|matcher| format!("up{{{matcher}}}"));
        for (selector, is_of_query) in [(own, true)].into_iter().chain(up.as_deref().map(|up| (up, false))) {
            if let (now, Value::Number(at)) =
                sample_in(&ask(&format!("min(timestamp({selector}))"), pods, asker).await?)?
            {
                return Ok(Some(Scrape { at, age: (now - at).max(0.0), is_of_query }));
            }
        }
        Ok(None)
    }
}

impl Sampler for Query {
    const PERIOD: Duration = Duration::from_secs(5);

    async fn sample(&mut self, sides: &Sides, asker: &Asker, since_last: Duration) -> Reading {
        // Asked first, so that the values are never older than the scrape that they are put down to.
        let scrape = self.last_scrape(&sides.canary.names, asker).await;
        let (canary, serving) =
            futures::join!(self.value(&sides.canary.names, asker), self.value(&sides.serving.names, asker));
        let answers = self.comparison.recall(
            [scrape.clone().and(canary), serving],
            sides.circumstances.is_alone,
            sides.circumstances.can_share,
        );
        self.comparison.take_in(
            answers,
            scrape.unwrap_or_default(),
            sides.circumstances.has_traffic,
            since_last.as_secs_f64(),
        )
    }
}

async fn ask(query: &str, pods: &[String], asker: &Asker) -> Result<Json, String> {
    let prometheus = asker.settings.prometheus.as_ref().ok_or("the installation has no Prometheus")?;
    let query = query.replace("$pods", &pods[..pods.len().min(MAX_PODS)].join("|").replace('.', "[.]"));
    let query = form_urlencoded::Serializer::new(String::new()).append_pair("query", &query).finish();
    let mut headers = HeaderMap::new();
    if let Some(file) = &prometheus.token_file {
        let token = tokio::fs::read_to_string(file).await.ok();
        let token = token.and_then(|it| HeaderValue::try_from(format!("Bearer {}", it.trim())).ok());
        headers.insert(AUTHORIZATION, token.ok_or("the operator cannot read its token for Prometheus")?);
    }
    let get = Call {
        server: &prometheus.server,
        body: None,
        path: format!("{}/api/v1/query?{query}", prometheus.prefix),
        headers,
        timeout: TIMEOUT,
        max_bytes: MAX_ANSWER_BYTES,
    };
    let unasked = |failure: Failure| format!("Prometheus cannot be asked: {failure}");
    let _permits = asker.permits().await;
    let (mut response, mut body) = (get.send().await.map_err(unasked)?, Vec::new());
    while let Some(bytes) = response.next_piece().await.map_err(unasked)? {
        body.extend_from_slice(&bytes);
    }
    match response.status.as_u16() {
        200 => Ok(serde_json::from_slice(&body).map_err(|_| "the answer is not one of Prometheus")?),
        400 | 422 => Err("Prometheus cannot run the query; try it there".to_owned()),
        status => Err(format!("Prometheus answers with status {status}")),
    }
}

/// The time of the answer, and its one value.
fn sample_in(answer: &Json) -> Result<(f64, Value), String> {
    // Thanos warns of a store that did not answer. Prometheus puts its remarks on the query there too.
    let mut warnings = answer["warnings"].as_array().into_iter().flatten().filter_map(Json::as_str);
    if answer["isPartial"] == true || warnings.any(|warning| !warning.starts_with("PromQL ")) {
        return Err("Prometheus gives only a partial answer; see its warnings for the query".to_owned());
    }
    let (kind, result) = (answer["data"]["resultType"].as_str(), &answer["data"]["result"]);
    let sample = match (kind, result.as_array().map(Vec::as_slice)) {
        (Some("scalar"), _) => result,
        (Some("vector"), Some([])) => return Ok((0.0, Value::NoSeries)),
        (Some("vector"), Some([only])) => &only["value"],
        _ => &Json::Null,
    };
    let number = sample[1].as_str().and_then(|number| number.parse::<f64>().ok());
    let number = number.ok_or("the query must give one number; wrap it in sum or max")?;
    Ok((
        sample[0].as_f64().unwrap_or_default(),
        if number.is_nan() { Value::NotANumber } else { Value::Number(number) },
    ))
}

/// The first `name{…}` that has `$pods` in it.
fn selector_in(query: &str) -> Option<&str> {
    let pods = query.find("$pods")?;
    let (open, close) = (query[..pods].rfind('{')?, pods + query[pods..].find('}')?);
    let before_name = query[..open].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_:".contains(c));
    Some(&query[before_name.len()..=close])
}

/// The part of that which names the pods, such as `pod=~"$pods"`.
fn matcher_in(selector: &str) -> Option<&str> {
    selector.split(['{', ',', '}']).find(|matcher| matcher.contains("$pods"))
}
