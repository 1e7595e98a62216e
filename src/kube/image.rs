//! Image references, as the kubelet parses them.

use std::sync::LazyLock;

use regex::Regex;

const LONGEST_NAME: usize = 255;

static REGISTRY: LazyLock<Regex> = LazyLock::new(|| {
    let label = "[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?";
    Regex::new(&format!(r"^(?:{label}(?:\.{label})*|\[[a-fA-F0-9:]+\])(?::[0-9]+)?$")).expect("a valid pattern")
});

pub struct Image<'a> {
    pub tag: Option<&'a str>,
    pub digest: Option<&'a str>,
}

/// The part of a reference that cannot be parsed.
#[derive(Debug, PartialEq, Eq)]
pub enum Malformed {
    Name,
    UpperCase,
    Tag,
    Digest,
}

impl<'a> Image<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Malformed> {
        let (rest, digest) = text.split_once('@').map_or((text, None), |(rest, digest)| (rest, Some(digest)));
        let (name, tag) = match rest.rsplit_once(':') {
            Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
            _ => (rest, None),
        };
        let path = match name.split_once('/') {
            Some((first, path)) if !is_path_component(first) && REGISTRY.is_match(first) => path,
            _ => name,
        };
        if path.len() > LONGEST_NAME || !path.split('/').all(is_path_component) {
            let is_only_case =
                path.len() <= LONGEST_NAME && path.to_ascii_lowercase().split('/').all(is_path_component);
            return Err(if is_only_case { Malformed::UpperCase } else { Malformed::Name });
        }
        match () {
            () if !tag.is_none_or(is_tag) => Err(Malformed::Tag),
            () if !digest.is_none_or(is_digest) => Err(Malformed::Digest),
            () => Ok(Self { tag, digest }),
        }
    }
}

fn is_path_component(text: &str) -> bool {
    let is_letter = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit();
    let is_separator = |it: &str| matches!(it, "." | "_" | "__") || it.bytes().all(|byte| byte == b'-');
    text.starts_with(is_letter) && text.ends_with(is_letter) && text.split(is_letter).all(is_separator)
}

fn is_tag(text: &str) -> bool {
    (1..=128).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"_.-".contains(&it))
}

fn is_digest(text: &str) -> bool {
    text.split_once(':').is_some_and(|(algorithm, hex)| {
        matches!((algorithm, hex.len()), ("sha256", 64) | ("sha384", 96) | ("sha512", 128))
            && hex.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_which_part_is_malformed() {
        let digest = format!("web:1@sha256:{}", "a".repeat(64));
        for good in
            ["web", "a/b__c--d:V1_.-", "Registry.Example:5000/web", "localhost:5000/web:1", "[::1]:80/web", &digest]
        {
            assert!(Image::parse(good).is_ok(), "{good}");
        }
        for (bad, part) in [
            ("acme/Web", Malformed::UpperCase),
            ("web::1", Malformed::Name),
            ("https://example.com/web", Malformed::Name),
            ("/web", Malformed::Name),
            ("a//b", Malformed::Name),
            ("web:", Malformed::Tag),
            ("web:1.0+build", Malformed::Tag),
            ("web@sha256:abc", Malformed::Digest),
        ] {
            assert_eq!(Image::parse(bad).err(), Some(part), "{bad}");
        }
    }
}
