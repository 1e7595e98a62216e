//! The entries of a kustomization that name something on another machine.

use crate::model::Remote;

pub fn is_remote(text: &str) -> bool {
    let host = text.split_once('/').map_or("", |(first, _)| first);
    text.contains("://")
        || text.contains("?ref=")
        || text.contains(".git//")
        || text.starts_with("git::")
        || text.split_once(':').is_some_and(|(login, _)| login.contains('@') || login == "github.com")
        || ["github.com", "gitlab.com", "bitbucket.org"].contains(&host)
}

/// What a remote entry names, and the folder inside that.
pub fn parse(text: &str) -> Option<(Remote, &str)> {
    let (address, query) = text.split_once('?').unwrap_or((text, ""));
    let address = address.trim_start_matches("git::");
    let revision = query.split('&').find_map(|it| it.strip_prefix("ref=").or(it.strip_prefix("version=")));
    let is_file = [".yaml", ".yml", ".json"].iter().any(|it| address.ends_with(it));
    if address.starts_with("http") && is_file && revision.is_none() {
        return Some((Remote::Manifest(text.to_owned()), ""));
    }
    let start = address.find("://").map_or(0, |at| at + 3);
    let rest = &address[start..];
    let is_scp = start == 0 && rest.split('/').next().is_some_and(|it| it.contains(':'));
    // With nothing to mark its end, a repository is the first two parts after the host.
    let after_two = || rest.match_indices('/').nth(if is_scp { 1 } else { 2 }).map(|(at, _)| at);
    let after_azure_name = || rest.find("_git/").and_then(|at| Some(at + 5 + rest[at + 5..].find('/')?));
    let after_suffix = || rest.find(".git/").map(|at| at + 4).or(rest.ends_with(".git").then_some(rest.len()));
    let end =
        start + after_azure_name().or(rest.find("//")).or_else(after_suffix).or_else(after_two).unwrap_or(rest.len());
    let url = if start == 0 && !is_scp { format!("https://{}", &address[..end]) } else { address[..end].to_owned() };
    let folder = address[end..].trim_matches('/');
    let revision = revision.unwrap_or_default().to_owned();
    (!folder.split(['/', '\\']).any(|it| it == "..")).then_some((Remote::Git { url, revision }, folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_the_repository_from_the_folder() {
        for (text, url, revision, folder) in [
            (
                "https://example.com/team/group/infra//apps/web?ref=v1&timeout=9",
                "https://example.com/team/group/infra",
                "v1",
                "apps/web",
            ),
            ("github.com/team/infra/apps?ref=main", "https://github.com/team/infra", "main", "apps"),
            ("git@example.com:team/infra.git/apps", "git@example.com:team/infra.git", "", "apps"),
            ("git::ssh://git@example.com/team/infra", "ssh://git@example.com/team/infra", "", ""),
        ] {
            assert_eq!(
                parse(text),
                Some((Remote::Git { url: url.into(), revision: revision.into() }, folder)),
                "{text}"
            );
        }
        assert_eq!(parse("https://example.com/a/b//../../c"), None);
    }
}
