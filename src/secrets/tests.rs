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
        format!("ghp_{filler}"),
        format!("glpat-{filler}"),
        format!("AKIA{}", "A1".repeat(8)),
        format!("aws_secret_access_key = {}", &filler[..40]),
        format!("sk-ant-{filler}"),
        format!("sk_live_{filler}"),
        format!("xoxb-{filler}"),
        format!("AIza{}", &filler[..35]),
        format!("npm_{filler}"),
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
