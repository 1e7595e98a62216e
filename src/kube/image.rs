//! Image references, as the kubelet parses them.

use std::sync::LazyLock;

use regex::Regex;

const LONGEST_NAME: usize = 255;

static REGISTRY: LazyLock<Regex> = LazyLock::new(|| {
    let label = "[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?";
    Regex::new(&format!(r"^(?:{label}(?:\.{label})*|\[[a-fA-F0-9:]+\])(?::[0-9]+)?$")).expect("a valid pattern")
});

pub struct Image<'a> {
    /// All that stands before the tag and the digest.
    pub name: &'a str,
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

/// `nginx` for `docker.io/library/nginx:1.27`. It also takes a reference that is malformed or has a placeholder.
pub fn short_name(reference: &str) -> &str {
    let last = reference.rsplit('/').next().unwrap_or_default();
    last.split([':', '@']).next().unwrap_or_default()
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
            () => Ok(Self { name, tag, digest }),
        }
    }

    /// The registry and the repository in it, such as `docker.io` and `library/nginx` for `nginx`.
    pub fn location(&self) -> (&'a str, String) {
        let is_host = |first: &str| first.contains(['.', ':']) || first == "localhost" || !is_path_component(first);
        let (registry, path) = match self.name.split_once('/') {
            Some(("index.docker.io", path)) => ("docker.io", path),
            Some((first, path)) if is_host(first) => (first, path),
            _ => ("docker.io", self.name),
        };
        let is_official = registry == "docker.io" && !path.contains('/');
        (registry, if is_official { format!("library/{path}") } else { path.to_owned() })
    }

    /// The one spelling of what a node asks its registry for. A digest makes the tag count for nothing.
    pub fn canonical(&self) -> String {
        let (registry, repository) = self.location();
        match self.digest {
            Some(digest) => format!("{registry}/{repository}@{digest}"),
            None => format!("{registry}/{repository}:{}", self.tag.unwrap_or("latest")),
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
    fn has_one_spelling() {
        let digest = format!("sha256:{}", "a".repeat(64));
        for (written, canonical) in [
            ("nginx", "docker.io/library/nginx:latest"),
            ("index.docker.io/nginx:1", "docker.io/library/nginx:1"),
            ("team/web:1", "docker.io/team/web:1"),
            ("localhost:5000/web", "localhost:5000/web:latest"),
            (&format!("example.com/a/b:1@{digest}"), &format!("example.com/a/b@{digest}")),
        ] {
            assert_eq!(Image::parse(written).ok().unwrap().canonical(), canonical);
        }
    }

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
