//! Every function with any arguments, in templates that may be damaged. `PROPTEST_CASES` makes the run longer.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::fuzzing::{MARK, actions, templates};
use crate::template::all_functions;

const VALUES: &str = "text: \"é😀 a,b\\n{{ .Values.number }}\"\nnumber: 20260314\nnone:\nopen: ${A}\n\
    list: [1, é, {a: b}, [], null]\nmap: {a: {b: [c]}, é: '', 'a.b': -1.5}\n";

const OPERANDS: &str = r#". $ $v .Values .Values.text .Values.number .Values.none .Values.open .Values.list .Values.map
    .Values.map.a.b .Values.absent.a nil true 0 1 -1 2 7 1.5 -9223372036854775808 9223372036854775807 1e308 'é' ""
    "a" "é" "é😀é" "\xff" "\n" "%s%5d%.1q%[3]v%*d" "(a*)|$" "[" "1.2.3-a" ">=1.x" "2006-01-02" "1h" "a/../b" "{\"a\":[1]}"
    "a:\x20[b" "/w==" "d" `{{.}}` (list) (dict) (now) (uuidv4) (uuidv4).a"#;

const FRAMES: &[&str] = &[
    "{{ @ }}",
    "a: {{ @ | quote }}\n",
    "é{{- @ | toYaml | nindent 2 -}} é",
    "{{ $v = @ }}",
    "{{ if @ }}a: é{{ else }}\n- {{ . }}{{ end }}",
    "{{ with @ }}{{ . }}{{ end }}",
    "{{ range $k, $v := @ }}{{ $k }}{{ $v }}{{ break }}{{ end }}",
    "{{ include \"d\" (@) | trunc 3 }}",
];

const PIECES: &[&str] =
    &["", "{{", "}}", "-", "\"", "`", "'", "(", ")", "|", "$", ".", "/*", "é", "\r\n", "{{ end }}", ":="];

fn command() -> impl Strategy<Value = String> {
    let operands: Vec<&str> = OPERANDS.split_whitespace().collect();
    let names = select(Vec::from_iter(all_functions().map(|(name, it)| (name, it.usage(name).matches(' ').count()))));
    select(operands).prop_map(str::to_owned).prop_recursive(3, 12, 4, move |inner| {
        (names.clone(), prop::collection::vec(inner, 5), 0..8usize).prop_map(|((name, count), arguments, extra)| {
            format!("({name} {})", arguments[..(count + usize::from(extra == 0)).min(5)].join(" "))
        })
    })
}

/// Gives the text before a cursor and the text after it.
fn template() -> impl Strategy<Value = (String, String)> {
    let lines = prop::collection::vec((select(FRAMES), command()), 1..12);
    (lines, prop::option::weighted(0.3, (0..4usize, select(PIECES))), any::<prop::sample::Index>()).prop_map(
        |(lines, damage, at)| {
            let mut text = "{{ define \"d\" }}é{{ . }}{{ end }}{{ $v := .Values.text }}".to_owned();
            text.extend(lines.iter().map(|(frame, command)| frame.replace('@', command)));
            let (at, (length, piece)) = (at.index(text.len()), damage.unwrap_or_default());
            let (start, end) = (text.floor_char_boundary(at), text.floor_char_boundary(at + length));
            (format!("{}{piece}", &text[..start]), text[end..].to_owned())
        },
    )
}

fn config() -> Config {
    Config {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 300,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_action_has_a_result((head, tail) in template()) {
        actions(&format!("{head}{tail}{MARK}{VALUES}"));
    }

    #[test]
    fn any_template_is_served((head, tail) in template()) {
        templates(&format!("apiVersion: v1\nkind: ConfigMap\ndata:\n  {head}{MARK}{tail}{MARK}{VALUES}"));
    }
}
