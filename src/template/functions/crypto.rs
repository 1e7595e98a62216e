//! Hashes, and stand-ins for what is random. No key or certificate is ever made.

use sha2::Digest;

use super::{Function as F, Outcome, Shape};
use crate::template::fault::refuse;
use crate::template::{Data, Doubt, Engine, Form, MapKind, Origin, Value, format};

pub const ALL: &[F] = &[
    F::new("sha1sum", "s", "TEXT: The SHA-1 of the text.", |e, a| digest::<sha1::Sha1>(e, &a[0])),
    F::new("sha256sum", "s", "TEXT: The SHA-256 of the text.", |e, a| digest::<sha2::Sha256>(e, &a[0])),
    F::new("sha512sum", "s", "TEXT: The SHA-512 of the text.", |e, a| digest::<sha2::Sha512>(e, &a[0])),
    F::new("adler32sum", "s", "TEXT: The Adler-32 checksum of the text.", |e, a| {
        hash(e, &a[0], &adler2::adler32_slice(a[0].bytes()).to_string())
    }),
    F::new("randAlphaNum", "i", "LENGTH: Random letters and digits.", |e, a| random(e, a[0].to_int(), "x")),
    F::new("randAlpha", "i", "LENGTH: Random letters.", |e, a| random(e, a[0].to_int(), "x")),
    F::new("randAscii", "i", "LENGTH: Random printable characters.", |e, a| random(e, a[0].to_int(), "x")),
    F::new("randNumeric", "i", "LENGTH: Random digits.", |e, a| random(e, a[0].to_int(), "7")),
    F::new("randBytes", "i", "LENGTH: Random bytes, in base64.", |e, a| {
        random(e, a[0].to_int().saturating_add(2) / 3, "eHh4")
    }),
    F::new("randInt", "ii", "LEAST BOUND: A random number below the bound.", |_, a| {
        match a[0].to_int() < a[1].to_int() {
            true => Ok(Value::new(Data::Int(a[0].to_int())).random()),
            false => refuse("needs a bound above its least number"),
        }
    }),
    F::new("shuffle", "s", "TEXT: The characters in a random order.", |_, a| stand_in(a[0].str())),
    F::new("uuidv4", "", ": A random UUID.", |_, _| drawn("abababab-abab-4bab-abab-abababababab")),
    F::new("bcrypt", "s", "PASSWORD: A salted hash.", |_, _| stand_in(&salted_hash())),
    F::new("htpasswd", "ss", "USER PASSWORD: A line for basic authentication.", |_, a| {
        stand_in(&format!("{}:{}", a[0].str(), salted_hash()))
    }),
    F::new("derivePassword", "lssss", "COUNTER TYPE PASSWORD USER SITE: A derived password.", |_, _| {
        stand_in("password")
    }),
    F::new("encryptAES", "ss", "KEY TEXT: The text, encrypted and in base64.", |_, _| stand_in("eHh4eHh4")),
    F::new("decryptAES", "ss", "KEY TEXT: What `encryptAES` was given.", |_, _| stand_in("text")),
    F::new("genPrivateKey", "s", "TYPE: A new private key.", |_, a| match a[0].str() {
        "ecdsa" => pem("EC PRIVATE KEY"),
        "dsa" => pem("DSA PRIVATE KEY"),
        "ed25519" => pem("PRIVATE KEY"),
        _ => pem("RSA PRIVATE KEY"),
    }),
    F::new("genCA", "si", "NAME DAYS: A new authority, with `.Cert` and `.Key`.", authority).taking_unknowns(),
    F::new("genCAWithKey", "sis", "NAME DAYS KEY: A new authority with this key.", authority).taking_unknowns(),
    F::new("genSelfSignedCert", "sLLi", "NAME IPS HOSTS DAYS: A new certificate.", certificate).taking_unknowns(),
    F::new("genSelfSignedCertWithKey", "sLLis", "NAME IPS HOSTS DAYS KEY: A new certificate.", certificate)
        .taking_unknowns(),
    F::new("genSignedCert", "sLLia", "NAME IPS HOSTS DAYS CA: A new, signed certificate.", certificate)
        .taking_unknowns(),
    F::new("genSignedCertWithKey", "sLLias", "NAME IPS HOSTS DAYS CA KEY: A new, signed certificate.", certificate)
        .taking_unknowns(),
    F::new("buildCustomCert", "ss", "CERT KEY: A certificate from its parts in base64.", |_, a| {
        let decoded = |part: &Value| match data_encoding::BASE64_MIME.decode(part.bytes()) {
            Ok(bytes) => Ok(Value::of_bytes(&bytes).with(Origin { form: Form::Derived, ..part.main_origin() })),
            Err(_) => refuse("takes base64"),
        };
        Ok(Value::record(MapKind::Named(&CERTIFICATE), [("Cert", decoded(&a[0])?), ("Key", decoded(&a[1])?)]))
    }),
];

static CERTIFICATE: Shape =
    Shape { name: "sprig.certificate", fields: &[("Cert", "Cert"), ("Key", "Key")], methods: &[], text: None };

fn digest<D: Digest>(engine: &mut Engine, string: &Value) -> Outcome {
    hash(engine, string, &format::hex(&D::digest(string.bytes())))
}

/// The text's origins are added as [`Form::Hashed`] when the function returns.
fn hash(engine: &mut Engine, string: &Value, sum: &str) -> Outcome {
    engine.budget.spend_text(string.bytes().len())?;
    Ok(Value::string(sum).with(Origin { form: Form::Derived, doubt: string.origin.doubt, ..Origin::default() }))
}

fn stand_in(text: &str) -> Outcome {
    Ok(Value::string(text).random())
}

/// The stand-ins have the form of the real thing, since a chart's tests may ask for that.
fn pem(label: &str) -> Outcome {
    pem_of_size(label, 3)
}

fn pem_of_size(label: &str, bytes: usize) -> Outcome {
    // A line of PEM holds 48 bytes.
    let lines: String = vec![b'x'; bytes].chunks(48).map(|it| data_encoding::BASE64.encode(it) + "\n").collect();
    stand_in(&format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n"))
}

fn salted_hash() -> String {
    format!("$2a$10${}", "x".repeat(53))
}

fn drawn(text: &str) -> Outcome {
    Ok(Value::string(text).with(Origin { doubt: Doubt::Drawn, ..Origin::default() }))
}

fn random(engine: &mut Engine, count: i64, piece: &str) -> Outcome {
    let count = usize::try_from(count).unwrap_or(0);
    engine.budget.allow_text(count.saturating_mul(piece.len()))?;
    drawn(&piece.repeat(count))
}

fn authority(_: &mut Engine, arguments: &[Value]) -> Outcome {
    // An authority also has a flag and the identifier of its key.
    certificate_for(&arguments[0], 34)
}

fn certificate(_: &mut Engine, arguments: &[Value]) -> Outcome {
    let items = |at: usize| arguments[at].as_list().unwrap_or_default().iter();
    let addresses = items(1).map(|it| if it.str().contains(':') { 16 } else { 4 });
    let names: usize = addresses.chain(items(2).map(|it| it.str().len())).map(der_size).sum();
    certificate_for(&arguments[0], if names == 0 { 0 } else { der_size(5 + der_size(der_size(names))) })
}

/// It is as long as a self-signed one with an RSA key, since that decides how its base64 ends. `further` is the size of
/// the extensions that not every certificate has.
fn certificate_for(name: &Value, further: usize) -> Outcome {
    /// The version, the serial number, the algorithm, the dates and the public key.
    const FIXED_FIELDS: usize = 364;
    const COMMON_EXTENSIONS: usize = 61;
    const SIGNATURE: usize = 276;
    let name = der_size(der_size(der_size(5 + der_size(name.str().len()))));
    let signed = der_size(FIXED_FIELDS + 2 * name + der_size(der_size(COMMON_EXTENSIONS + further)));
    let text = pem_of_size("CERTIFICATE", der_size(signed + SIGNATURE))?;
    Ok(Value::record(MapKind::Named(&CERTIFICATE), [("Cert", text), ("Key", pem("RSA PRIVATE KEY")?)]))
}

/// The size of so many bytes together with their tag and their length.
fn der_size(content: usize) -> usize {
    match content {
        ..128 => content + 2,
        128..256 => content + 3,
        _ => content + 4,
    }
}
