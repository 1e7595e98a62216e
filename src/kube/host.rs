//! The network addresses in a value such as an environment variable or an argument.

use crate::yaml::Node;

/// How the name of a setting ends if its value is a host even without a scheme or a port.
const HOST_SETTINGS: [&str; 9] =
    ["host", "hosts", "hostname", "addr", "address", "server", "servers", "endpoint", "url"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address<'a> {
    pub host: &'a str,
    /// The one that is written, or else the usual one of its scheme.
    pub port: Option<i64>,
}

impl<'a> Address<'a> {
    /// The addresses in a string.
    pub fn all_in(node: Node<'a>) -> Vec<Self> {
        let setting = match (node.name(), node.parent()) {
            ("image", _) => return Vec::new(),
            ("value", Some(variable)) => variable.get("name").text(),
            (key, _) => key,
        };
        let words = node.str().unwrap_or_default().split(|it: char| it.is_whitespace() || ",;\"'".contains(it));
        let address = |word: &'a str| match word.split_once('=').filter(|(flag, _)| !flag.contains("://")) {
            Some((flag, value)) => Self::parse(value, flag),
            None => Self::parse(word, setting),
        };
        words.filter_map(address).collect()
    }

    fn parse(word: &'a str, setting: &str) -> Option<Self> {
        let (scheme, rest) = word.split_once("://").map_or((None, word), |(scheme, rest)| (Some(scheme), rest));
        let authority = rest.split(['/', '?', '#']).next()?.rsplit('@').next()?;
        let (host, port) = match authority.split_once(':') {
            Some((host, port)) => (host, Some(i64::from(port.parse::<u16>().ok()?))),
            None => (authority, None),
        };
        let is_name = host.starts_with(|it: char| it.is_ascii_lowercase())
            && host.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || b"-.".contains(&it));
        let is_host_setting = || HOST_SETTINGS.iter().any(|ending| setting.to_ascii_lowercase().ends_with(ending));
        let is_address = scheme.is_some() || port.is_some() || host.contains(".svc") || is_host_setting();
        let usual_port = match scheme {
            Some("http" | "ws") => Some(80),
            Some("https" | "wss") => Some(443),
            _ => None,
        };
        let is_local = host == "localhost" || matches!(scheme, Some("file" | "unix" | "s3" | "gs"));
        (is_name && is_address && !is_local).then_some(Self { host, port: port.or(usual_port) })
    }

    /// The name and the namespace of the Service that it may stand for. `example.com` has the form of one too.
    pub fn service(self) -> Option<(&'a str, Option<&'a str>)> {
        let labels: Vec<&str> = self.host.trim_end_matches('.').split('.').collect();
        match labels[..labels.iter().position(|it| *it == "svc").unwrap_or(labels.len())] {
            [name] => Some((name, None)),
            [name, namespace] => Some((name, Some(namespace))),
            [_pod, name, namespace] if labels.len() > 3 => Some((name, Some(namespace))),
            _ => None,
        }
    }
}
