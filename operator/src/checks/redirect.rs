//! Where a redirect leads, and what to change if an answer keeps a check from seeing the application. Pure.

use http::{StatusCode, Uri};

/// A redirect that is not followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Elsewhere {
    Https,
    OtherHost,
    Loop,
    Nowhere,
}

/// An answer that is not the page that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rebuff {
    pub status: StatusCode,
    pub redirect: Option<Elsewhere>,
}

/// The path to ask the same pod for, if `location` stays at the URL that it was told that it serves.
pub fn follow(location: Option<&str>, is_https: bool, authority: &str, path: &str) -> Result<String, Elsewhere> {
    let location = location.and_then(|it| it.split('#').next()).ok_or(Elsewhere::Nowhere)?;
    let (scheme, usual_port) = if is_https { ("https", ":443") } else { ("http", ":80") };
    let page = path.split('?').next().unwrap_or_default();
    let absolute = match location.as_bytes() {
        [b'/', b'/', ..] => format!("{scheme}:{location}"),
        [b'/', ..] => format!("{scheme}://{authority}{location}"),
        [b'?', ..] => format!("{scheme}://{authority}{page}{location}"),
        _ if location.split('/').next().is_some_and(|first| first.ends_with(':')) => location.to_owned(),
        _ => format!("{scheme}://{authority}{}/{location}", page.rsplit_once('/').unwrap_or_default().0),
    };
    let target: Uri = absolute.parse().map_err(|_| Elsewhere::Nowhere)?;
    let plain = |authority: &str| authority.strip_suffix(usual_port).unwrap_or(authority).to_ascii_lowercase();
    if !is_https && target.scheme_str() == Some("https") {
        Err(Elsewhere::Https)
    } else if target.authority().is_none_or(|other| plain(other.as_str()) != plain(authority)) {
        Err(Elsewhere::OtherHost)
    } else {
        Ok(target.path_and_query().map_or("/", |path| path.as_str()).to_owned())
    }
}

impl Rebuff {
    /// Whether it is the request that is wrong, and not the application.
    pub fn is_ours_to_fix(self) -> bool {
        let is_busy = matches!(self.status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS);
        self.status.is_redirection() || (self.status.is_client_error() && !is_busy)
    }

    pub fn what(self) -> String {
        let target = match self.redirect {
            Some(Elsewhere::Https) => ", a redirect to https",
            Some(Elsewhere::OtherHost) => ", a redirect to another host or port",
            Some(Elsewhere::Loop) => ", a redirect in a loop",
            Some(Elsewhere::Nowhere) => ", a redirect with no target",
            None => "",
        };
        format!("status {}{target}", self.status.as_u16())
    }

    /// `check` is the field of the check's kind.
    pub fn fix(self, check: &str) -> String {
        match (self.redirect, self.status.as_u16()) {
            (Some(Elsewhere::Https | Elsewhere::Loop), _) => {
                format!(
                    "add {{name: X-Forwarded-Proto, value: https}} to {check}.httpHeaders, and have the application trust it"
                )
            }
            (Some(_), _) | (_, 400 | 403 | 421) => format!(
                "add {{name: Host, value: <its host name>}} to {check}.httpHeaders, or set {check}.path to an open page"
            ),
            (_, 401) => format!("set {check}.path to a page that needs no login"),
            _ => format!("check {check}.path and {check}.port"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_redirect_to_the_same_site_is_followed() {
        for (is_https, location, expected) in [
            (false, "/b/?c=d#e", Ok("/b/?c=d")),
            (false, "b", Ok("/a/b")),
            (false, "?page=2", Ok("/a/page?page=2")),
            (false, "/login?next=http://other.example/", Ok("/login?next=http://other.example/")),
            (false, "http://Shop.example:80/b", Ok("/b")),
            (true, "https://shop.example/b", Ok("/b")),
            (true, "http://shop.example/b", Ok("/b")),
            (false, "https://shop.example/a/page", Err(Elsewhere::Https)),
            (false, "//other.example/b", Err(Elsewhere::OtherHost)),
            (false, "http://shop.example:9090/b", Err(Elsewhere::OtherHost)),
            (false, "http://shop.example@other.example/", Err(Elsewhere::OtherHost)),
            (false, "/a b", Err(Elsewhere::Nowhere)),
        ] {
            let followed = follow(Some(location), is_https, "shop.example", "/a/page?x=1");
            assert_eq!(followed, expected.map(str::to_owned), "{location}");
        }
    }
}
