use expect_test::{Expect, expect};

use crate::ide::testing::ask;
use crate::ide::{Prompt, Symbol};
use crate::text::{Encoding, Span};

const DEPLOYMENT: &str = r#"{{/*
The pods.
*/}}
{{- if .Values.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
{{ include "labels" . | indent 4 }}
spec:
  template:
    spec:
      {{- with .Values.nodeSelector }}
      nodeSelector:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
      - name: web
        args:
        {{- if .Values.a }}
        - a
        {{- else if eq .Values.b "b" }}
        - b
        {{- else }}
        - c
        {{- end }}
        tty: true
{{- end }}
{{- define "labels" -}}
app: web
{{- end }}
"#;

fn template(text: &str) -> String {
    format!("#- Chart.yaml\n{{apiVersion: v2, name: web, version: 1.0.0}}\n#- templates/web.yaml\n{text}")
}

fn tokens(fixture: &str) -> String {
    ask(fixture, |analysis, _| {
        let text = analysis.file.stream.text();
        let words =
            analysis.tokens().into_iter().flatten().map(|(span, kind)| format!("{kind:?}({})", &text[span.range()]));
        Vec::from_iter(words).join(" ")
    })
}

fn outline(fixture: &str) -> String {
    fn write(symbols: &[Symbol], outer: Span, depth: usize, text: &mut String) {
        for symbol in symbols {
            assert!(outer.touches(symbol.span.start) && outer.touches(symbol.span.end));
            assert!(symbol.span.touches(symbol.selection.start) && symbol.span.touches(symbol.selection.end));
            *text += &format!("{}{} ({:?})\n", "  ".repeat(depth), symbol.name, symbol.kind);
            write(&symbol.children, symbol.span, depth + 1, text);
        }
    }
    let mut text = String::new();
    ask(fixture, |analysis, _| write(&analysis.outline(), analysis.whole(), 0, &mut text));
    text
}

fn folds(fixture: &str) -> String {
    ask(fixture, |analysis, _| {
        let (text, mut shown) = (analysis.file.stream.text(), String::new());
        for span in analysis.folds().unwrap() {
            let line = |offset| analysis.file.stream.position(offset, Encoding::Utf8).line + 1;
            shown += &format!(
                "{}-{} {}\n",
                line(span.start),
                line(span.end),
                text[span.range()].lines().next().unwrap().trim()
            );
        }
        shown
    })
}

fn matching(text: &str) -> Vec<String> {
    ask(&template(text), |analysis, offset| {
        let text = analysis.file.stream.text();
        let word = |span: Span| format!("{} {}", span.start, &text[span.range()]);
        analysis.matching_keywords(offset).into_iter().flatten().map(word).collect()
    })
}

#[track_caller]
fn check_signatures(actions: &[&str], expected: Expect) {
    let line = |action: &&str| {
        let found = ask(&template(action), |analysis, offset| analysis.signature(offset));
        let shown = found.map(|it| format!("{} at {}", it.label, &it.label[it.parameters[it.active].range()]));
        format!("{action}  =>  {}\n", shown.as_deref().unwrap_or("none"))
    };
    expected.assert_eq(&actions.iter().map(line).collect::<String>());
}

#[test]
fn tokens_cover_the_actions_and_nothing_else() {
    let text = "$0a: {{- if eq $x.b (len .Values.c) -1 | not \"é\" -}}\r\n{{/* one\r\ntwo */}}{{ toYaml .Val";
    expect![[r#"Braces({{-) Keyword(if) Function(eq) Variable($x) Field(.b) Operator(() Function(len) BuiltInObject(.Values) Field(.c) Operator()) Number(-1) Operator(|) Function(not) String("é") Braces(-}}) Comment({{/* one) Comment(two */}}) Braces({{) Function(toYaml) Field(.Val)"#]].assert_eq(&tokens(&template(text)));
    expect![[r#"Braces({{) Function(requiredEnv) String("A") Braces(}})"#]]
        .assert_eq(&tokens("#- values.yaml.gotmpl\na: {{ requiredEnv \"A\" }}"));
    assert_eq!(tokens("#- ci.yaml\nrun: ${{ a.b }}"), "");
}

#[test]
fn a_branch_folds_by_itself_and_inside_its_key() {
    expect![[r#"
        1-3 {{/*
        4-28 {{- if .Values.enabled }}
        7-10 metadata:
        9-10 labels:
        11-28 spec:
        12-28 template:
        13-28 spec:
        14-16 {{- with .Values.nodeSelector }}
        15-16 nodeSelector:
        18-28 containers:
        19-28 - name: web
        20-27 args:
        21-22 {{- if .Values.a }}
        23-24 {{- else if eq .Values.b "b" }}
        25-26 {{- else }}
        30-31 {{- define "labels" -}}
    "#]]
    .assert_eq(&folds(&template(&format!("$0{DEPLOYMENT}"))));
    assert_eq!(
        folds(&template(&format!("$0{}", DEPLOYMENT.replace('\n', "\r\n")))),
        folds(&template(&format!("$0{DEPLOYMENT}")))
    );
}

#[test]
fn the_outline_has_objects_blocks_and_definitions() {
    expect![[r#"
        if .Values.enabled (Branch)
          Deployment/web (Object)
            with .Values.nodeSelector (Branch)
            web (Container)
              if .Values.a (Branch)
        labels (Definition)
    "#]]
    .assert_eq(&outline(&template(&format!("$0{DEPLOYMENT}"))));
    let secret = outline(&template("$0{{ if eq .Values.password \"hunter2\" }}\nkind: Secret\n{{ end }}"));
    assert!(!secret.contains("hunter2"), "{secret}");
}

#[test]
fn the_outline_of_values_has_their_keys() {
    let values = "#- values.yaml\nimage: &image\n  tag: a\nother: *image\nhosts:\n- name: a\n- b\nempty:\n";
    expect![[r#"
        image (Map)
          tag (Value)
        other (Map)
        hosts (List)
          0 (Map)
            name (Value)
        empty (Value)
    "#]]
    .assert_eq(&outline(values));
    assert_eq!(outline(&values.replace("values.yaml", "compose.yaml")), "");
}

#[test]
fn keywords_match() {
    let text = "{{ if .a }}{{ with .b }}{{ end }}{{ else if .c }}{{ else }}{{ end }}";
    let all = ["3 if", "36 else if", "52 else", "62 end"];
    assert_eq!(matching(&text.replacen("if", "i$0f", 1)), all);
    assert_eq!(matching(&text.replacen("else }", "else $0}", 1)), all);
    assert_eq!(matching(&text.replacen("end", "$0end", 1)), ["14 with", "27 end"]);
    assert!(matching(&text.replacen(".a", ".$0a", 1)).is_empty());
    assert_eq!(matching("{{ define \"a\" }}\n  {{ i$0f .a }}\n{{ end }}"), ["22 if"]);
    assert_eq!(matching("{{ define \"a\" }}\n  {{ if .a }}\n{{ e$0nd }}"), ["3 define", "34 end"]);
}

#[test]
fn a_signature_follows_the_cursor() {
    let actions = [
        "{{ include $0}}",
        "{{ include \"a\" $0}}",
        "{{ include \"a\" . $0}}",
        "{{ inclu$0de }}",
        "{{- toYaml . | nindent $0",
        "{{ . | nindent 4$0 }}",
        "{{ . | quote $0}}",
        "{{ if eq (len .a.b) $0}}",
        "{{ $a := printf \"%s\" .a (trunc 3 $0) }}",
        "{{ printf \"%s\" .a (.b $0) }}",
        "{{ dict \"a\" 1 \"b\" $0}}",
        "{{ $.Files.Get $0}}",
        "{{ include }} $0",
    ];
    check_signatures(
        &actions,
        expect![[r#"
            {{ include $0}}  =>  include NAME CONTEXT at NAME
            {{ include "a" $0}}  =>  include NAME CONTEXT at CONTEXT
            {{ include "a" . $0}}  =>  none
            {{ inclu$0de }}  =>  none
            {{- toYaml . | nindent $0  =>  nindent WIDTH TEXT at WIDTH
            {{ . | nindent 4$0 }}  =>  nindent WIDTH TEXT at WIDTH
            {{ . | quote $0}}  =>  none
            {{ if eq (len .a.b) $0}}  =>  eq A B... at B...
            {{ $a := printf "%s" .a (trunc 3 $0) }}  =>  trunc LENGTH TEXT at TEXT
            {{ printf "%s" .a (.b $0) }}  =>  printf FORMAT VALUE... at VALUE...
            {{ dict "a" 1 "b" $0}}  =>  dict KEY VALUE... at VALUE...
            {{ $.Files.Get $0}}  =>  Get PATH at PATH
            {{ include }} $0  =>  none
        "#]],
    );
}

#[test]
fn helmfile_has_its_own_functions() {
    let offered = ask("#- values.yaml.gotmpl\na: {{ requiredE$0 }}", |analysis, offset| {
        analysis.completions(offset, Prompt::Word)
    });
    assert_eq!(Vec::from_iter(offered.unwrap().items.iter().map(|it| it.label.clone())), ["requiredEnv"]);
    let signature = ask("#- values.yaml.gotmpl\na: {{ requiredEnv $0}}", |analysis, offset| analysis.signature(offset));
    assert_eq!(signature.unwrap().label, "requiredEnv NAME");
}

#[test]
fn any_cut_of_a_template_has_folds_that_nest_and_tokens_in_order() {
    let text = DEPLOYMENT.replace("web", "wéb");
    for (cut, _) in text.char_indices().step_by(3) {
        for text in [format!("{}$0", &text[..cut]), format!("$0{}", &text[cut..])] {
            outline(&template(&text));
            ask(&template(&text), |analysis, offset| {
                let (tokens, folds) = (analysis.tokens().unwrap(), analysis.folds().unwrap());
                assert!(tokens.windows(2).all(|it| it[0].0.end <= it[1].0.start), "{text}");
                let crosses = |a: &Span, b: &Span| a.start < b.start && b.start < a.end && a.end < b.end;
                assert!(!folds.iter().any(|a| folds.iter().any(|b| crosses(a, b))), "{text}");
                analysis.signature(offset);
                analysis.matching_keywords(offset);
            });
        }
    }
}
