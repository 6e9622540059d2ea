//! Asks the API server whose a token is, and whether that user may get `/metrics`.

use http::StatusCode;
use k8s_openapi::api::{
    authentication::v1::{TokenReview, TokenReviewSpec, UserInfo},
    authorization::v1::{NonResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec},
};
use kube::{Api, Client, api::PostParams};
use tracing::warn;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("send a bearer token that the API server accepts")]
    Unauthenticated,
    #[error("{0} may not get /metrics; bind it to the ClusterRole appstack-metrics-reader")]
    Unauthorized(String),
    #[error("the token cannot be reviewed; the operator's log says why")]
    Unreviewed,
}

impl Refusal {
    pub const fn code(&self) -> StatusCode {
        match self {
            Self::Unauthenticated => StatusCode::UNAUTHORIZED,
            Self::Unauthorized(_) => StatusCode::FORBIDDEN,
            Self::Unreviewed => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

/// No answer is remembered: scrapes are rare, and a right that is taken away then ends at once.
pub async fn review(client: Client, token: Option<String>) -> Result<(), Refusal> {
    let token = token.filter(|token| !token.is_empty()).ok_or(Refusal::Unauthenticated)?;
    let user = authenticate(client.clone(), token).await.map_err(unreviewed)?.ok_or(Refusal::Unauthenticated)?;
    let name = user.username.clone().unwrap_or_default();
    if is_authorized(client, user).await.map_err(unreviewed)? { Ok(()) } else { Err(Refusal::Unauthorized(name)) }
}

async fn authenticate(client: Client, token: String) -> kube::Result<Option<UserInfo>> {
    let question = TokenReview { spec: TokenReviewSpec { token, audiences: None }, ..TokenReview::default() };
    let answer = Api::all(client).create(&PostParams::default(), &question).await?;
    Ok(answer.status.filter(|status| status.authenticated == Some(true)).and_then(|status| status.user))
}

async fn is_authorized(client: Client, UserInfo { username, uid, groups, extra }: UserInfo) -> kube::Result<bool> {
    let spec = SubjectAccessReviewSpec {
        user: username,
        uid,
        groups,
        extra,
        non_resource_attributes: Some(NonResourceAttributes {
            verb: Some("get".into()),
            path: Some("/metrics".into()),
        }),
        resource_attributes: None,
    };
    let question = SubjectAccessReview { spec, ..SubjectAccessReview::default() };
    let answer = Api::all(client).create(&PostParams::default(), &question).await?;
    Ok(answer.status.is_some_and(|status| status.allowed))
}

#[expect(clippy::needless_pass_by_value, reason = "for map_err")]
fn unreviewed(error: kube::Error) -> Refusal {
    warn!(%error, "cannot review a scraper");
    Refusal::Unreviewed
}
