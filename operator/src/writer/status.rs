//! Writes statuses, and then hands on the events that mark their changes.

use std::time::Instant;

use appstack::{AppStack, json, render::ChildKind};
use json_patch::{AddOperation, Patch, PatchOperation, TestOperation, jsonptr::PointerBuf};
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::api::ApiResource;
use serde_json::json;

use super::Writer;
use crate::{api::Error, report::Report};

impl Writer<'_> {
    pub async fn publish(&self, stack: &AppStack, report: Report) -> Result<(), Error> {
        if let Some(status) = report.status {
            // Tied to the UID, not the resource version: an edit of the spec does not make this status untrue of its
            // own generation, and a conflict would lose the digests in it. A PUT of the status alone costs the API server
            // less, but takes the stack's labels and annotations away from the field managers that own them.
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
            self.events.record(self.key, stack, notice).await;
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
}
