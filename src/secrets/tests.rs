//! What is a secret, and what only looks like one. Samples are put together here, so that no scanner finds them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn github_token() -> String {
    format!("ghp_{}", "aB3".repeat(12))
}

fn url(rest: &str) -> String {
    format!("postgres:{}{rest}", "//")
}

#[test]
fn every_pattern_masks_its_kind_of_secret() {
    let filler = "aB3".repeat(20);
    let samples: [String; tokens::PATTERNS.len()] = [
        format!(
            "-----BEGIN RSA {0} KEY-----\n{filler}\nab==\n-----END RSA {0} KEY-----",
            "PRIVATE"
        ),
        format!("AKIA{}", "A1".repeat(8)),
        format!("aws_secret_access_key = {}", &filler[..40]),
        format!("aB38Q~{}", &filler[..34]),
        format!("A3-{0}A-{0}A{0}-{0}-{0}-{0}", "A1A1B"),
        format!("SG.{filler}.{filler}"),
        format!("eyJ{filler}.eyJ{filler}.{filler}"),
        format!("Bearer {filler}"),
    ];
    for (sample, pattern) in samples.iter().zip(&tokens::PATTERNS) {
        let text = format!("first\nuse {sample} here");
        let found: Vec<_> = find(&text)
            .iter()
            .map(|secret| (secret.what, secret.line))
            .collect();
        assert_eq!(found, [(pattern.what, 2)]);
        let masked = mask(&text);
        assert!(
            !masked.contains("aB3") && !masked.contains("A1A1") && masked.ends_with(" here"),
            "{masked}"
        );
    }
}

/// Returns characters that are the same in every run.
fn drawn(seed: usize, length: usize, is_wanted: impl Fn(u8) -> bool) -> String {
    let alphabet: Vec<_> = (b'!'..=b'~').filter(|byte| is_wanted(*byte)).collect();
    let draw = |index| xxhash_rust::xxh3::xxh3_64(format!("{seed} {index}").as_bytes()) as usize;
    (0..length)
        .map(|index| alphabet[draw(index) % alphabet.len()] as char)
        .collect()
}

#[test]
fn every_prefix_gives_its_token_away() {
    let rows = include_str!("prefixes.txt")
        .lines()
        .filter(|line| line.starts_with(' '));
    assert_eq!(prefixes::SHAPES.len(), rows.count());
    for (seed, shape) in prefixes::SHAPES.iter().enumerate() {
        let body = drawn(seed, shape.shortest, |byte| shape.alphabet.has(byte)) + "0";
        assert_eq!(
            mask(&format!("Use {}{body} now", shape.prefix)),
            "Use [masked] now"
        );
    }
}

/// `N` stands for the name and `V` for the value.
const FORMS: [(&str, &[&str]); 9] = [
    (
        "shell",
        &[
            "export N='V'",
            "N=\"V\" make",
            "set -x N 'V'",
            "$env:N = 'V'",
        ],
    ),
    ("dotenv", &["N=V", "N = V", "N=\"V\"\r"]),
    (
        "YAML",
        &[
            "  N: V",
            "N: \"V\" # live",
            "- N=V",
            "- name: N\n  value: V",
        ],
    ),
    (
        "JSON",
        &[
            "{\"N\":\"V\"}",
            "  \"N\": \"V\",",
            "\"{\\\"N\\\": \\\"V\\\"}\"",
        ],
    ),
    ("TOML", &["N = \"V\"", "db = { N = 'V', port = 1 }"]),
    ("INI", &["N = V", "N: V", "//registry.example.com/:N=V"]),
    ("netrc", &["machine h login me password V", "  password V"]),
    (
        "connection string",
        &[
            "Server=h;User Id=me;Password=V;Encrypt=true",
            "host=h password=V user=me",
            "jdbc:mysql://h/db?user=me&password=V",
            "Uid=me;Pwd=V;",
        ],
    ),
    (
        "source",
        &[
            "N = \"V\"",
            "const N = 'V';",
            "const N: &str = \"V\";",
            "N := \"V\"",
            "'N' => 'V',",
            "connect(N=\"V\")",
            "define('N', 'V');",
            "char N[] = \"V\";",
            "env[\"N\"] = \"V\"",
        ],
    ),
];
const NAMES: [&str; 12] = [
    "DB_PASSWORD",
    "password",
    "dbPassword",
    "Passwd",
    "SMTP_PASS",
    "client_secret",
    "SECRET_KEY_BASE",
    "STRIPE_KEY",
    "api-key",
    "_authToken",
    "ApiKey",
    "access_token",
];

/// `--nocapture` shows the shares.
#[test]
fn nine_in_ten_random_values_are_found_in_each_form() {
    let alphabets: [fn(u8) -> bool; 5] = [
        |byte| byte.is_ascii_alphanumeric(),
        |byte| byte.is_ascii_digit() || (b'a'..=b'f').contains(&byte),
        |byte| byte.is_ascii_digit() || byte.is_ascii_lowercase(),
        |byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte),
        |byte| byte.is_ascii_alphanumeric() || b"!@#%^*_-".contains(&byte),
    ];
    const TRIES: usize = 1001;
    for (form, spellings) in FORMS {
        let is_found = |seed: &usize| {
            let value = drawn(*seed, 12 + seed % 29, alphabets[seed % 5]);
            let (before, after) = spellings[seed / 60 % spellings.len()]
                .rsplit_once('V')
                .unwrap();
            let text = format!("{}{value}{after}\n", before.replace('N', NAMES[seed % 12]));
            !mask(&text).contains(&value[..8])
        };
        let percent = (0..TRIES).filter(is_found).count() * 100 / TRIES;
        println!("{form}: {percent}%");
        assert!(percent >= 90, "{form}: {percent}%");
    }
}

#[test]
fn a_value_is_masked_whole_in_comments_patches_and_terraform() {
    for length in [16, 400] {
        let value = drawn(1, length, |byte| byte.is_ascii_alphanumeric());
        for spelling in [
            "//password = \"@\"",
            "+password: @",
            "variable \"db_password\" {\n  default = \"@\"\n}",
        ] {
            assert_eq!(
                mask(&spelling.replace('@', &value)),
                spelling.replace('@', MASK)
            );
        }
    }
}

#[test]
fn code_and_prose_about_secrets_are_left_alone() {
    for text in [
        "let token: Utf8Token = lexer.next_token();",
        "secret: x25519::StaticSecret,",
        "password = self.cfg.db.pw_v2",
        "password: i18n.t(k1,k2,k3)",
        "The password reset-form is in src/auth/v2/pw_form.tsx",
        "token: ${{ secrets.NPM_TOKEN }}",
        "PASSWORD_FILE=/run/s3cr3ts/db1x9k",
        "public_key = \"Zq8vK2mwXr4tB7nLp0\"",
        "pub password: WS_STRING, struct_token: node.struct_token,",
        "pass `CPPFLAGS` on; data_key = _mm_xor_si128(data_vec, key_vec);",
        "s.collectAllRemainingItemsInOrder()",
        "password: src/auth/pbkdf2Sha256.ts:42",
        "The token: JWT/RS256-signed",
        "Broke the token: see 3f2a9c1b",
        "api_key = \"0123456789abcdef\"",
        "class=\"glft-some-long-class-name-here\"",
    ] {
        assert_eq!(mask(text), text);
    }
}

/// `bench/secrets` reads this.
#[test]
#[ignore = "prints the findings in the files that HANDOFF_SCAN lists"]
fn scan_listed_files() {
    let list = std::fs::read_to_string(std::env::var("HANDOFF_SCAN").unwrap()).unwrap();
    assert!(!list.is_empty());
    for path in list.lines() {
        if let Some(first) = find_in_stream(&std::fs::read(path).unwrap()[..])
            .unwrap()
            .first()
        {
            println!("found\t{path}\t{}\t{}", first.line, first.what);
        }
    }
}

#[test]
fn a_url_password_is_masked_whole_whatever_is_in_it() {
    for password in [
        "aB3é",
        "Zq8v/K2mw",
        "Zq8@vK2mw",
        "$Zq8vK2mw",
        "pa$$w0rd",
        "a@b/c@d#e",
        "1234/abcd",
        "root@Zq8v",
        "my@pw/Zq8v",
        "$1K9Z77Q",
    ] {
        assert_eq!(
            mask(&url(&format!("app:{password}@db/x now"))),
            url("app:[masked]@db/x now"),
            "{password}"
        );
    }
}

#[test]
fn a_bearer_token_is_found_in_any_letter_case() {
    for word in ["Bearer", "bearer", "BEARER"] {
        for token in [
            "Zq8vK2mw".repeat(3),
            "abcdefghijklmnopqrstuvwxyz12".to_owned(),
        ] {
            assert_eq!(mask(&format!("{word} {token}")), format!("{word} [masked]"));
        }
    }
}

#[test]
fn placeholders_and_look_alikes_are_left_alone() {
    let harmless = [
        url("postgres:postgres@localhost/app"),
        url("postgres:postgres@localhost/app?user=a@b"),
        url("guest:guest@rabbit.example.com"),
        url("shop:shop@db:5432/shop"),
        url("app:your_password@db"),
        url("app:YOUR-PASSWORD-HERE@db"),
        url("app:mysecretpassword@db"),
        url("app:${DB_PASS}@db"),
        url("app:$DB_PASS2@db"),
        url("app:$token2$SUFFIX@db"),
        format!(
            "if pem.starts_with(\"-----BEGIN {} KEY-----\") {{",
            "PRIVATE"
        ),
        url("app:<password>@db"),
        url("app:****@db"),
        url("app:p4ss@db <!-- handoff:allow-secret -->"),
        format!("AKIA{}EXAMPLE", "IOSFODNN7"),
        format!(
            "AWS_SECRET_ACCESS_KEY=wJalrXUtnFEMI/K7MDENG/bPxRfiCY{}",
            "EXAMPLEKEY"
        ),
        format!("ghp_{}", "x".repeat(36)),
        "http://localhost:5173/@vite/client".to_owned(),
        "http://web:${PORT}/a@b".to_owned(),
        "http://[::1]:8080/a@b".to_owned(),
        "ssh://git@example.com:team/app@v1".to_owned(),
        "docker://alpine:3.18@sha256:0a1b".to_owned(),
        r#"{"home":"http://example.com:80","mail":"a@b"}"#.to_owned(),
        "the bearer src/auth/oauth2_middleware.rs".to_owned(),
        "task-runner-with-a-very-long-name-indeed-yes".to_owned(),
        "POSTGRES_PASSWORD=postgres API_TOKEN=$TOKEN SECRET=sha256(x1y)".to_owned(),
    ];
    for text in harmless {
        assert_eq!(mask(&text), text);
    }
}

#[test]
fn a_random_value_of_a_secret_variable_is_a_finding() {
    assert_eq!(
        mask(&format!("export DB_PASSWORD{}Zq8vK2mw;", "=")),
        "export DB_PASSWORD=[masked]"
    );
}

#[test]
fn suspects_are_masked_in_generated_text_only() {
    let cases = [
        (
            "from https://t0k@h/r and ssh://git@h/r",
            "from https://[masked]@h/r and ssh://git@h/r",
        ),
        (
            "DB_PASS='two words' RUST_LOG=debug make",
            "DB_PASS='[masked]' RUST_LOG=debug make",
        ),
        ("login --api-key=hunter", "login --api-key=[masked]"),
    ];
    for (text, masked) in cases {
        assert_eq!(mask_generated(text), masked);
        assert_eq!(mask(text), text);
    }
}

#[test]
fn a_commands_secret_arguments_are_known_whole() {
    let secrets = |command: &str| secret_arguments(&shell_words::split(command).unwrap());
    assert_eq!(secrets("env 'DB_PASS=two words' CI=1 make"), ["two words"]);
    assert_eq!(secrets("sh -c 'API_TOKEN=abc make test'"), ["abc"]);
    assert_eq!(
        secrets("login --password hunter -u me:p4ss -u 1000:1000"),
        ["hunter", "p4ss"]
    );
    assert_eq!(
        secrets("env DBPASS=one db_pass=two STRIPE=Zq8vK2mw true"),
        ["Zq8vK2mw", "one", "two"]
    );
    assert_eq!(
        secrets("sh -c 'mysql -pone --password two'"),
        ["one", "two"]
    );
    assert_eq!(
        secrets(r#"curl -H 'Authorization: Basic one' -d '{"user":"me","password":"two"}'"#),
        ["one", "two"]
    );
    assert!(secrets("cargo test -p app --target=x86_64-linux auth_token::tests").is_empty());
}

#[test]
fn a_stream_is_read_as_utf8_and_as_utf16() {
    let text = format!("first\n日本{}\n", github_token());
    let little_endian: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian: Vec<_> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let binary = [b"\xff\0\n", github_token().as_bytes(), b"\0"].concat();
    for bytes in [text.into_bytes(), little_endian, big_endian, binary] {
        let found = find_in_stream(&bytes[..]).unwrap();
        assert_eq!(
            found
                .iter()
                .map(|secret| (secret.line, &secret.value))
                .collect::<Vec<_>>(),
            [(2, &github_token())]
        );
    }
}

#[test]
fn a_secret_across_two_pieces_of_a_stream_is_found() {
    let cut = (4 << 20) + (16 << 10);
    let text = format!("{}{} ", " ".repeat(cut - 20), github_token());
    assert_eq!(
        find_in_stream(text.as_bytes()).unwrap()[0].value,
        github_token()
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    /// Otherwise the tool's own masked text could stop a push.
    #[test]
    fn masked_text_holds_no_finding(
        pieces in prop::collection::vec(
            prop::sample::select(vec!["https://", "x://", ":", "@", "/", "é", "'", " ", "\n", "$", "app", "Zq8vK2mw", "TOKEN=", "="]),
            0..12,
        )
    ) {
        let text = pieces.concat();
        prop_assert_eq!(find(&mask(&text)), []);
        prop_assert_eq!(find(&mask_generated(&text)), []);
    }
}
