//! Secrets and ConfigMaps. No message here may quote a Secret's value.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::prelude::*;

const LARGEST: usize = 1 << 20;

fn size<'a>(cx: &mut Context<'a>, root: Node<'a>, plain: &str, encoded: &str) {
    let length = |key| root.get(key).entries().map(|(_, value)| value.text().len()).sum::<usize>();
    let unbroken = |(_, value): (&str, Node)| value.text().bytes().filter(|byte| !b"\r\n=".contains(byte)).count();
    if length(plain) + length(encoded) <= LARGEST {
        return;
    }
    let total = length(plain) + root.get(encoded).entries().map(unbroken).sum::<usize>() * 3 / 4;
    if total > LARGEST {
        let node = if root.get(plain).is_empty() { root.get(encoded) } else { root.get(plain) };
        cx.report(
            &rules::OUT_OF_RANGE,
            node,
            format!("The values come to {} KiB, and may have 1024.", total.div_ceil(1024)),
        );
    }
}

pub fn config_map<'a>(cx: &mut Context<'a>, root: Node<'a>) {
    size(cx, root, "data", "binaryData");
    if root.get("binaryData").is_map() {
        let keys =
            root.get("data").entries().chain(root.get("binaryData").entries()).map(|(key, value)| (key, value.key()));
        repeats(keys)
            .into_iter()
            .for_each(|(first, again)| cx.repeated(first, again, &format!("The key {}", code(again.text()))));
    }
}

/// The node that gives `key` its value, and that value if it can be read.
fn entry<'a>(root: Node<'a>, key: &str) -> Value<(Node<'a>, Option<Vec<u8>>)> {
    match (root.get("stringData").get(key), root.get("data").get(key)) {
        (plain, _) if plain.is_written() => Value::Known((plain, text_or(plain, "").map(Vec::from))),
        (plain, encoded) if encoded.is_written() && !plain.is_unknown() => Value::Known((
            encoded,
            text_or(encoded, "").and_then(|text| BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).ok()),
        )),
        (plain, encoded) if plain.is_absent() && encoded.is_absent() && !root.tree().is_templated() => Value::Absent,
        _ => Value::Unknown,
    }
}

pub fn check<'a>(cx: &mut Context<'a>, root: Node<'a>) {
    size(cx, root, "stringData", "data");
    let kind = root.get("type");
    let needs = |cx: &mut Context, what: &str| {
        let node = [root.get("data"), root.get("stringData")].into_iter().find(|it| it.is_written()).unwrap_or(kind);
        cx.report(&rules::INCOMPLETE, node, format!("A Secret of type {} needs {what}.", code(kind.text())));
    };
    match kind.text().strip_prefix("kubernetes.io/").unwrap_or_default() {
        name @ ("dockerconfigjson" | "dockercfg") => match entry(root, &format!(".{name}")) {
            Value::Absent => needs(cx, &format!("the key `.{name}`")),
            Value::Known((node, Some(bytes)))
                if serde_json::from_slice::<Option<serde_json::Map<_, _>>>(&bytes).is_err() =>
            {
                cx.invalid(node.key(), format!("The value of `.{name}` must be a JSON object."));
            }
            _ => {}
        },
        "basic-auth" if entry(root, "username").is_absent() && entry(root, "password").is_absent() => {
            needs(cx, "the key `username` or `password`")
        }
        "ssh-auth" => match entry(root, "ssh-privatekey") {
            Value::Unknown => {}
            Value::Known((_, bytes)) if bytes.as_ref().is_none_or(|bytes| !bytes.is_empty()) => {}
            _ => needs(cx, "a value for the key `ssh-privatekey`"),
        },
        "tls" if entry(root, "tls.crt").is_absent() || entry(root, "tls.key").is_absent() => {
            needs(cx, "the keys `tls.crt` and `tls.key`")
        }
        "tls" => {
            let lacks_pem = |key| {
                entry(root, key).known().filter(|(_, bytes)| {
                    bytes.as_ref().is_some_and(|it| memchr::memmem::find(it, b"-----BEGIN ").is_none())
                })
            };
            if let Some((node, _)) = lacks_pem("tls.crt").or_else(|| lacks_pem("tls.key")) {
                cx.report(
                    &rules::DOUBTFUL,
                    node.key(),
                    format!("{} holds no PEM data, so it cannot be used for TLS.", code(node.name())),
                );
            }
        }
        "service-account-token"
            if is_blank(root.at("metadata.annotations").get("kubernetes.io/service-account.name")) =>
        {
            cx.report(
                &rules::INCOMPLETE,
                kind,
                "A token Secret needs the annotation `kubernetes.io/service-account.name`.",
            );
        }
        _ => {}
    }
}
