//! A verb that only asks the operator has done nothing until the operator answers.

use std::time::Duration;

use super::consent::POLL;
use crate::cluster::{Cluster, within};
use crate::model::error::{Error, Result};
use crate::model::stack::Stack;
use crate::progress::request::{Answer, Request};

/// Long enough for a standby to take the Lease over.
pub const PATIENCE: Duration = Duration::from_secs(20);

pub async fn of(cluster: &Cluster, stack: &Stack, request: Request) -> Result<()> {
    let what = request.name();
    let answered = async {
        loop {
            let answer = match cluster.stack(stack.name()).await {
                Err(error) if error.may_pass() => Answer::Awaited,
                read => request.answer(&read?, cluster.now()),
            };
            let why = match answer {
                Answer::Acknowledged => return Ok(()),
                Answer::Stalled => format!("the operator cannot act on the {what} while the stack is stalled"),
                Answer::Suspended => {
                    return Err(stack.refusal(
                        format!("the {what} waits while the stack is suspended"),
                        "run",
                        "resume",
                    ));
                }
                Answer::Withdrawn => format!("somebody removed the {what} before the operator saw it"),
                Answer::Awaited => {
                    tokio::time::sleep(POLL).await;
                    continue;
                }
            };
            return Err(stack.refusal(why, "see", "status"));
        }
    };
    let silence = || Error::Unacknowledged { namespace: stack.namespace().into(), what, limit: PATIENCE };
    within(PATIENCE, answered).await.ok_or_else(silence)?
}
