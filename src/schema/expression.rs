//! Mistakes in a CEL expression that show without evaluating it or knowing any types.
//!
//! This reads tokens and builds no tree, so it is cheap enough for the hundreds of rules in a large CRD.

/// Why the server cannot compile an expression.
#[derive(Debug, PartialEq, Eq)]
pub enum Fault<'a> {
    /// It stops making sense at this token, which is empty at the end.
    Syntax(&'a str),
    Undeclared(&'a str),
    /// What is called, and the function that was meant.
    Function(&'a str, &'static str),
    /// It is one literal, of another type than the one that is needed.
    Literal,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Bool,
    String,
    Any,
}

/// Looking names up takes time that grows with the square of the length.
const MOST_BYTES: usize = 16 << 10;

/// The names that any expression may use: literals, types, and the namespaces of functions and types.
const PREDECLARED: &str = "true false null bool bytes double dyn int list map null_type optional_type string type uint \
                           base64 cel format google ip jsonpatch kubernetes lists math net optional regex semver sets \
                           strings Object JSONPatch";

/// `variables` are the names that this kind of expression is given.
pub fn fault<'a>(source: &'a str, variables: &[&str], outcome: Outcome) -> Option<Fault<'a>> {
    if source.len() > MOST_BYTES {
        return None;
    }
    let tokens = match tokens(source) {
        Ok(tokens) => tokens,
        Err(rest) => return Some(Fault::Syntax(rest)),
    };
    if let Some(token) = misplaced(&tokens) {
        return Some(Fault::Syntax(token));
    }
    if let Some(name) = undeclared(&tokens, variables) {
        return Some(Fault::Undeclared(name));
    }
    if let Some(fault) = misspelt_function(&tokens) {
        return Some(fault);
    }
    let is_other_literal = match (&tokens[..], outcome) {
        ([only], Outcome::Bool) => !is_name(only),
        ([only], Outcome::String) => {
            matches!(*only, "true" | "false") || only.starts_with(|it: char| it.is_ascii_digit())
        }
        _ => false,
    };
    is_other_literal.then_some(Fault::Literal)
}

/// The names in each `variable.name` that is not a call.
pub fn fields_of<'a>(variable: &str, source: &'a str) -> Vec<&'a str> {
    let tokens = tokens(source).unwrap_or_default();
    let field = |at: usize| match tokens[at..] {
        [_, ".", _, "(", ..] => None,
        [owner, ".", name, ..] if owner == variable && is_name(name) && tokens[..at].last() != Some(&".") => Some(name),
        _ => None,
    };
    (0..tokens.len()).filter_map(field).collect()
}

/// A called name that differs from a function's only by a slip. Each release adds functions, so no other is refused.
fn misspelt_function<'a>(tokens: &[&'a str]) -> Option<Fault<'a>> {
    const FUNCTIONS: &str = "all contains endsWith exists existsOne exists_one filter hasValue indexOf isSorted lowerAscii matches orValue \
                             quantity replace size split startsWith substring upperAscii";
    let called = tokens.windows(2).filter(|pair| pair[1] == "(").map(|pair| pair[0]);
    called.filter(|name| !FUNCTIONS.split(' ').any(|it| it == *name)).find_map(|name| {
        let is_near =
            |it: &&str| it.eq_ignore_ascii_case(name) || (it.len() > 4 && strsim::osa_distance(it, name) == 1);
        Some(Fault::Function(name, FUNCTIONS.split(' ').find(is_near)?))
    })
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn is_name(token: &str) -> bool {
    token.chars().all(is_word) && token.starts_with(|it: char| !it.is_ascii_digit()) && token != "in"
}

/// The error is the text from the first thing that is no token.
fn tokens(source: &str) -> Result<Vec<&str>, &str> {
    let (mut tokens, mut rest) = (Vec::new(), source.trim_start());
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|it| !is_word(it)).unwrap_or(rest.len());
        let is_prefix = word <= 2 && rest[..word].chars().all(|it| "rRbB".contains(it));
        let length = match first {
            '/' if rest.starts_with("//") => {
                rest = rest.split_once('\n').map_or("", |(_, after)| after.trim_start());
                continue;
            }
            _ if is_prefix && rest[word..].starts_with(['"', '\'', '`']) => {
                word + string_length(&rest[word..], rest[..word].contains(['r', 'R'])).ok_or(rest)?
            }
            '0'..='9' => number_length(rest),
            '.' if rest[1..].starts_with(|it: char| it.is_ascii_digit()) => number_length(rest),
            _ if word > 0 => word,
            _ if ["==", "!=", "<=", ">=", "&&", "||"].iter().any(|it| rest.starts_with(it)) => 2,
            _ if "()[]{}.,:?!<>+-*/%".contains(first) => 1,
            _ => return Err(rest),
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

/// `None` if it has an escape that CEL does not know, or does not end.
fn string_length(text: &str, is_raw: bool) -> Option<usize> {
    let quote = ["\"\"\"", "'''"].into_iter().find(|it| text.starts_with(it)).unwrap_or(&text[..1]);
    let mut characters = text.char_indices().skip(quote.len());
    while let Some((at, character)) = characters.next() {
        if character == '\\' && !is_raw {
            characters.next().filter(|(_, it)| "abfnrtv\\'\"`?xXuU0123".contains(*it))?;
        } else if character == '\n' && quote.len() == 1 {
            return None;
        } else if text[at..].starts_with(quote) {
            return Some(at + quote.len());
        }
    }
    None
}

fn number_length(text: &str) -> usize {
    let digits = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits(0);
    if let Some(hex) = text.strip_prefix("0x") {
        end = 2 + hex.bytes().take_while(u8::is_ascii_hexdigit).count();
    } else if text[end..].starts_with('.') && digits(end + 1) > end + 1 {
        end = digits(end + 1);
    }
    if text[end..].starts_with(['e', 'E']) {
        end = digits(end + 1 + usize::from(text[end + 1..].starts_with(['+', '-'])));
    }
    end + usize::from(text[end..].starts_with(['u', 'U']))
}

/// The whole expression, or what a pair of brackets holds.
#[derive(Default)]
struct Level<'a> {
    bracket: &'a str,
    /// Whether it builds an object, as `Object{` does, whose keys are bare names.
    is_object: bool,
    /// How many `?` wait for their `:`.
    conditions: usize,
    /// Whether the present entry of a map is past its key.
    has_key: bool,
}

impl Level<'_> {
    fn may_end_item(&self) -> bool {
        self.conditions == 0 && self.has_key == (self.bracket == "{")
    }
}

/// The first token that breaks the alternation of operands and operators, or the pairing of brackets or of `?` and `:`.
fn misplaced<'a>(tokens: &[&'a str]) -> Option<&'a str> {
    let (mut level, mut outer) = (Level::default(), Vec::new());
    let (mut wants_operand, mut last) = (true, "");
    for (at, &token) in tokens.iter().enumerate() {
        let fits = match token {
            "?" if wants_operand => matches!(last, "." | "[" | "{") || (last == "," && level.bracket != "("),
            _ if last == "." => is_name(token) || token.starts_with('`'),
            "(" | "[" | "{" => {
                let opened = Level { bracket: token, is_object: token == "{" && !wants_operand, ..Level::default() };
                outer.push(std::mem::replace(&mut level, opened));
                wants_operand || token == "[" || is_name(last)
            }
            ")" | "]" | "}" => {
                let closed = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                let has_no_item = last == closed.bracket || (last == "," && token != ")");
                matches!((closed.bracket, token), ("(", ")") | ("[", "]") | ("{", "}"))
                    && (has_no_item || (!wants_operand && closed.may_end_item()))
            }
            "-" | "." => true,
            "!" => wants_operand,
            "," | ":" if wants_operand => false,
            "," => {
                let fits = level.may_end_item() && !outer.is_empty();
                level.has_key = false;
                fits
            }
            "?" => {
                level.conditions += 1;
                true
            }
            ":" if level.conditions > 0 => {
                level.conditions -= 1;
                true
            }
            ":" if level.is_object && !matches!(tokens[..at], [.., "{" | "," | "?", _]) => false,
            ":" => level.bracket == "{" && !std::mem::replace(&mut level.has_key, true),
            _ => wants_operand == is_operand(token),
        };
        if !fits {
            return Some(token);
        }
        wants_operand = !is_operand(token) && !matches!(token, ")" | "]" | "}");
        last = token;
    }
    (wants_operand || !outer.is_empty() || !level.may_end_item()).then_some("")
}

fn is_operand(token: &str) -> bool {
    token != "in" && token.contains(|it: char| is_word(it) || "\"'`".contains(it))
}

fn undeclared<'a>(tokens: &[&'a str], variables: &[&str]) -> Option<&'a str> {
    // A macro such as `all(key, value, ...)` declares its first arguments. Any method may be one.
    let mut declared = Vec::new();
    for at in 0..tokens.len() {
        if let [".", _, "(", first, ",", rest @ ..] = &tokens[at..] {
            declared.push(*first);
            if let [second, ",", ..] = rest {
                declared.push(*second);
            }
        }
    }
    let is_free = |&(at, name): &(usize, &&str)| {
        let is_member = matches!(tokens[..at], [.., "."] | [.., ".", "?"]);
        // A function, a type being built, or one of that type's fields.
        let is_label = matches!(tokens.get(at + 1), Some(&("(" | "{" | ":")));
        is_name(name) && !is_member && !is_label
    };
    let is_known = |name: &&str| {
        variables.contains(name) || declared.contains(name) || PREDECLARED.split(' ').any(|it| it == *name)
    };
    tokens.iter().enumerate().filter(is_free).map(|(_, name)| *name).find(|name| !is_known(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn valid_expressions_pass() {
        for source in [
            "self.all(k, v, v.size() < 1e+3 && k in ['a', \"b\\\"\",]) // why\n || !has(self.a)",
            "cel.bind(x, self.?a.orValue(-.5), x > 0x1Fu ? r'\\' == '''a'b''' : {?'k': x}[?'k'].hasValue())",
            "Object{spec: Object.spec{replicas: 1}} != null && type(self) == google.protobuf.Timestamp",
            "self.`a-b`.exists(it, it.matches(R\"^\\d$\")) && b'é' != b\"\" && sets.contains([], [1.0])",
        ] {
            assert_eq!(fault(source, &["self"], Outcome::Bool), None, "{source}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (source, expected) in [
            ("self = 1", Fault::Syntax("= 1")),
            ("self and true", Fault::Syntax("and")),
            ("self.all(x, x > 0", Fault::Syntax("")),
            ("self == 'a", Fault::Syntax("'a")),
            ("self.[0]", Fault::Syntax("[")),
            ("self ? 1", Fault::Syntax("")),
            ("self ? 1 : 2 : 3", Fault::Syntax(":")),
            ("{'a': 1, ? self : 2 : 3}", Fault::Syntax(":")),
            ("Object{a: 1, ? self.b : 2}", Fault::Syntax(":")),
            ("{'a': 1, 2}", Fault::Syntax("}")),
            ("size(self,)", Fault::Syntax(")")),
            ("size(self) (1)", Fault::Syntax("(")),
            ("self.matches('\\.')", Fault::Syntax("'\\.')")),
            ("self == 'a\nb'", Fault::Syntax("'a\nb'")),
            ("slef.size() > 0", Fault::Undeclared("slef")),
            ("self.all(x, y > 0)", Fault::Undeclared("y")),
            ("'yes'", Fault::Literal),
        ] {
            assert_eq!(fault(source, &["self"], Outcome::Bool), Some(expected), "{source}");
        }
    }
}
