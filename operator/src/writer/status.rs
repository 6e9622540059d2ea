//! Writes statuses and events.

use std::time::Instant;

use appstack::{AppStack, json, render::ChildKind};
use json_patch::{AddOperation, Patch, PatchOperation, TestOperation, jsonptr::PointerBuf};
use k8s_openapi::{api::core::v1::Event, apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::{Resource, api::ApiResource};
use serde_json::json;
use tracing::{info, warn};

use super::Writer;
use crate::{
    COMPONENT,
    api::Error,
    report::{Notice, Report},
};

impl Writer<'_> {
    pub async fn publish(&self, stack: &AppStack, report: Report) -> Result<(), Error> {
        if let Some(status) = report.status {
            // Tied to the UID, not the resource version: an edit of the spec does not make this status untrue of its
            // own generation, and a conflict would lose the digests in it.
            let patch = Patch(vec![
                PatchOperation::Test(TestOperation {
                    path: PointerBuf::from_tokens(["metadata", "uid"]),
                    value: json!(stack.metadata.uid),
                }),
                PatchOperation::Add(AddOperation {
                    path: PointerBuf::from_tokens(["status"]),
                    value: json::to_value(&status),
                }),
            ]);
            let sent = Instant::now();
            let Some(answer) =
                self.api.patch_status(&ApiResource::erase::<AppStack>(&()), &self.key.name, patch).await?
            else {
                return Ok(());
            };
            self.cache.stacks.absorb(self.note(&answer), sent);
        }
        for notice in report.notices {
            self.announce(stack, &notice).await;
        }
        Ok(())
    }

    pub async fn note_success(&self, cron_job: &str, at: Timestamp) -> Result<(), Error> {
        let field = PointerBuf::from_tokens(["status", "lastSuccessfulTime"]);
        let patch = Patch(vec![PatchOperation::Add(AddOperation { path: field, value: json!(Time(at)) })]);
        let (kind, sent) = (ChildKind::CronJob, Instant::now());
        if let Some(answer) = self.api.patch_status(&kind.api_resource(), cron_job, patch).await? {
            self.cache.children[&kind].absorb(&answer, sent);
        }
        Ok(())
    }

    /// A lost event is not worth another pass.
    async fn announce(&self, stack: &AppStack, notice: &Notice) {
        info!(reason = notice.reason, note = notice.note, warning = notice.is_warning, "event");
        let now = Timestamp::now();
        let event = json!({
            "metadata": {"name": format!("{:.200}.{:x}", self.key.name, now.as_nanosecond())},
            "involvedObject": {
                "apiVersion": AppStack::api_version(&()),
                "kind": AppStack::kind(&()),
                "namespace": self.key.namespace,
                "name": self.key.name,
                "uid": stack.metadata.uid,
            },
            "type": if notice.is_warning { "Warning" } else { "Normal" },
            "reason": notice.reason,
            "message": notice.note,
            "source": {"component": COMPONENT},
            "reportingComponent": COMPONENT,
            "firstTimestamp": Time(now),
            "lastTimestamp": Time(now),
            "count": 1,
        });
        match self.api.create(&ApiResource::erase::<Event>(&()), &event).await {
            Err(error) if !error.to_string().contains("because it is being terminated") => {
                warn!(%error, "cannot record an event");
            }
            _ => {}
        }
    }
}
