//! The forms that strings must have, in words and without patterns.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;

use crate::phrase::code;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One part of a host name.
    DnsLabel,
    /// A DNS label that starts with a letter.
    LetterLabel,
    DnsName,
    /// A DNS name that may start with `*.`, and is no IP address.
    Host,
    /// Any name that can be a step of a URL's path.
    Segment,
    PortName,
    /// `name` or `example.com/name`.
    LabelKey,
    /// A label key whose prefix may have capitals.
    AnnotationKey,
    LabelValue,
    /// `example.com/path`.
    OwnedPath,
    /// `example.com/name`, naming who signs a certificate.
    Signer,
    /// A DNS name of up to 63 characters, in which capitals pass.
    Driver,
    /// The name of a kind, such as `ConfigMap`.
    KindName,
    /// A name in C or in CEL.
    Identifier,
    DataKey,
    Header,
    Sysctl,
    Ip,
    Cidr,
    /// Stays inside its volume.
    RelativePath,
    /// A relative path that does not start with `..`, which the kubelet keeps for itself.
    FilePath,
    AbsolutePath,
    NoBackstep,
}

use Format::*;

fn is_lower(it: char) -> bool {
    it.is_ascii_lowercase() || it.is_ascii_digit()
}

impl Format {
    /// What would do.
    pub fn describe(self) -> &'static str {
        match self {
            DnsLabel => "up to 63 lower-case letters, digits and `-`, starting and ending with a letter or digit",
            LetterLabel => {
                "up to 63 lower-case letters, digits and `-`, starting with a letter and not ending with `-`"
            }
            DnsName => {
                "up to 253 lower-case letters, digits, `-` and `.`, each part starting and ending with a letter or digit"
            }
            Host => "a lower-case host name with no scheme or port, which may start with `*.`",
            Segment => "any name without `/` or `%`",
            PortName => "up to 15 lower-case letters, digits and single hyphens between them, with at least one letter",
            LabelKey | AnnotationKey => {
                "up to 63 letters, digits, `-`, `_` and `.`, starting and ending with a letter or digit, after an optional `example.com/`"
            }
            LabelValue => "up to 63 letters, digits, `-`, `_` and `.`, starting and ending with a letter or digit",
            OwnedPath => "a domain and a path, such as `example.com/controller`",
            Signer => "a domain with a dot in it and a lower-case name, such as `example.com/signer`",
            Driver => "a DNS name of up to 63 characters, such as `disk.csi.example.com`",
            KindName => "up to 63 letters, digits and `-`, starting with a letter and not ending with `-`",
            Identifier => "letters, digits and `_`, not starting with a digit",
            DataKey => "up to 253 letters, digits, `-`, `_` and `.`, not starting with `..`",
            Header => "letters, digits and `-`",
            Sysctl => "lower-case words joined by `.` or `/`, such as `net.core.somaxconn`",
            Ip => "an IP address, such as `192.0.2.1` or `2001:db8::1`",
            Cidr => "an address and a prefix length, such as `192.0.2.0/24`",
            RelativePath | FilePath => "a relative path without `..`",
            AbsolutePath => "a path that starts with `/`",
            NoBackstep => "a path without `..`",
        }
    }

    pub fn accepts(self, text: &str) -> bool {
        self.fault(text).is_none()
    }

    /// What is wrong with `text`, to follow it in a sentence.
    pub fn fault(self, text: &str) -> Option<String> {
        let unless = |holds: bool, fault: &str| (!holds).then(|| fault.to_owned());
        let is_word = |it: char| it.is_ascii_alphanumeric() || "-_.".contains(it);
        match self {
            LabelValue if text.is_empty() => None,
            _ if text.is_empty() => Some("is empty".to_owned()),
            DnsLabel => spelling(text, 63, |it| is_lower(it) || it == '-').or_else(|| ends(text)),
            LetterLabel => DnsLabel
                .fault(text)
                .or_else(|| unless(!text.starts_with(|it: char| it.is_ascii_digit()), "starts with a digit")),
            DnsName => {
                spelling(text, 253, |it| is_lower(it) || it == '-' || it == '.').or_else(|| ends(text)).or_else(|| {
                    unless(
                        text.split('.').all(|part| !part.is_empty() && ends(part).is_none()),
                        "has `.` next to `.` or `-`",
                    )
                })
            }
            Host if parse_ip(text).is_some() => Some("is an IP address".to_owned()),
            Host => DnsName.fault(text.strip_prefix("*.").unwrap_or(text)),
            Segment => spelling(text, usize::MAX, |it| it != '/' && it != '%')
                .or_else(|| unless(text != "." && text != "..", "is not a name")),
            PortName => spelling(text, 15, |it| is_lower(it) || it == '-')
                .or_else(|| unless(text.contains(|it: char| it.is_ascii_lowercase()), "has no letter"))
                .or_else(|| ends(text))
                .or_else(|| unless(!text.contains("--"), "has two hyphens in a row")),
            LabelKey => match text.split_once('/') {
                None => LabelValue.fault(text),
                Some((_, name)) if name.contains('/') => Some("has more than one `/`".to_owned()),
                Some((prefix, name)) => (DnsName.fault(prefix).map(|fault| format!("has a prefix that {fault}")))
                    .or_else(|| LabelKey.fault(name).map(|fault| format!("has a name after the `/` that {fault}"))),
            },
            AnnotationKey => {
                let fault = LabelKey.fault(text)?;
                if LabelKey.accepts(&text.to_lowercase()) { None } else { Some(fault) }
            }
            LabelValue => spelling(text, 63, is_word).or_else(|| ends(text)),
            OwnedPath => match text.split_once('/') {
                Some((domain, path)) if !domain.is_empty() && !path.is_empty() => {
                    (DnsName.fault(domain)).or_else(|| {
                        spelling(path, usize::MAX, |it| it.is_ascii_alphanumeric() || "/-._~%!$&'()*+,;=:".contains(it))
                    })
                }
                _ => Some("is not a domain and a path".to_owned()),
            },
            Signer => match text.split_once('/') {
                Some((domain, name)) if domain.contains('.') => domain
                    .split('.')
                    .find_map(|label| DnsLabel.fault(label))
                    .map(|fault| format!("has a part that {fault}"))
                    .or_else(|| {
                        name.split('.')
                            .find_map(|part| DnsName.fault(part))
                            .map(|fault| format!("has a name that {fault}"))
                    }),
                _ => Some("is not a domain and a name".to_owned()),
            },
            Driver => spelling(text, 63, |_| true).or_else(|| DnsName.fault(&text.to_lowercase())),
            KindName => LetterLabel.fault(&text.to_lowercase()),
            Identifier => spelling(text, usize::MAX, |it| it.is_ascii_alphanumeric() || it == '_')
                .or_else(|| unless(!text.starts_with(|it: char| it.is_ascii_digit()), "starts with a digit")),
            DataKey => spelling(text, 253, is_word)
                .or_else(|| unless(text != "." && !text.starts_with(".."), "is kept for the kubelet's own use")),
            Header => spelling(text, usize::MAX, |it| it.is_ascii_alphanumeric() || it == '-'),
            Sysctl => spelling(text, 253, |it| is_lower(it) || "-_./".contains(it)).or_else(|| {
                unless(
                    text.split(['.', '/']).all(|part| !part.is_empty() && ends(part).is_none()),
                    "is not a sysctl's name",
                )
            }),
            Ip => unless(parse_ip(text).is_some(), "is not an IP address"),
            Cidr => unless(parse_cidr(text).is_some(), "is not a range of addresses"),
            RelativePath => unless(!text.starts_with('/'), "is absolute").or_else(|| NoBackstep.fault(text)),
            FilePath => RelativePath.fault(text).or_else(|| unless(!text.starts_with(".."), "starts with `..`")),
            AbsolutePath => unless(text.starts_with('/'), "does not start with `/`"),
            NoBackstep => unless(text.split('/').all(|step| step != ".."), "has a `..` step"),
        }
    }

    /// The nearest valid text, where the intent is clear.
    pub fn mend(self, text: &str) -> Option<String> {
        let text = text.trim();
        let dashed = |text: &str, keep: &str| {
            let words = text
                .split(|it: char| !it.is_ascii_alphanumeric() && !keep.contains(it))
                .filter(|word| !word.is_empty());
            words.collect::<Vec<_>>().join("-").trim_matches(|it: char| !it.is_ascii_alphanumeric()).to_owned()
        };
        let mended = match self {
            _ if self.accepts(text) => text.to_owned(),
            _ if !text.is_ascii() => return None,
            DnsLabel | LetterLabel | PortName => dashed(&text.to_lowercase(), ""),
            DnsName => dashed(&text.to_lowercase(), "."),
            Host => text.rsplit("://").next()?.split([':', '/']).next()?.to_lowercase(),
            LabelValue | DataKey => dashed(text, "_."),
            LabelKey | AnnotationKey => match text.split_once('/') {
                Some((prefix, name)) => format!("{}/{}", prefix.to_lowercase(), dashed(name, "_.")),
                None => dashed(text, "_."),
            },
            Header => dashed(text, ""),
            Cidr => IpNet::from(parse_ip(text)?).to_string(),
            RelativePath | FilePath => text.trim_start_matches('/').to_owned(),
            AbsolutePath => format!("/{text}"),
            _ => return None,
        };
        (!mended.is_empty() && self.accepts(&mended)).then_some(mended)
    }
}

fn spelling(text: &str, longest: usize, allows: impl Fn(char) -> bool) -> Option<String> {
    match text.chars().find(|it| !allows(*it)) {
        Some(' ') => Some("has a space".to_owned()),
        Some(other) if other.is_ascii_uppercase() => Some("has capital letters".to_owned()),
        Some(other) if other.is_control() => Some("has a line break or another control character".to_owned()),
        Some(other) => Some(format!("has {}", code(&other.to_string()))),
        None => {
            (text.len() > longest).then(|| format!("has {} characters, {} too many", text.len(), text.len() - longest))
        }
    }
}

fn ends(text: &str) -> Option<String> {
    let is_bad = |it: &char| !it.is_ascii_alphanumeric();
    let start = text.chars().next().filter(is_bad).map(|it| format!("starts with `{it}`"));
    start.or_else(|| text.chars().next_back().filter(is_bad).map(|it| format!("ends with `{it}`")))
}

/// The server still takes leading zeros, as in `010.0.0.1`.
pub fn parse_ip(text: &str) -> Option<IpAddr> {
    text.parse().ok().or_else(|| {
        let octet = |part: &str| if part.starts_with('+') { None } else { part.parse::<u8>().ok() };
        let octets: [u8; 4] = text.split('.').map(octet).collect::<Option<Vec<_>>>()?.try_into().ok()?;
        Some(Ipv4Addr::from(octets).into())
    })
}

pub fn parse_cidr(text: &str) -> Option<IpNet> {
    let (address, length) = text.split_once('/')?;
    IpNet::new(parse_ip(address)?, length.parse().ok()?).ok()
}
