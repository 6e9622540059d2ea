//! Output formats, colour and closed pipes.

use appstack_tests::{Run, Sandbox};
use serde_json::{Value, json};

use super::{command, parse, plugin, web};

/// What kubectl makes of a manifest.
fn read_by_kubectl(sandbox: &Sandbox, yaml: &str) -> Value {
    parse(&sandbox.kubectl_with_input(&["create", "--dry-run=client", "-o", "json", "-f", "-"], yaml).ok().stdout)
}

#[test]
fn json_yaml_and_names_say_what_kubectl_get_says() {
    let sandbox = Sandbox::without_operator();
    sandbox.apply_stack("a", web());
    sandbox.apply_stack("b", web());
    let ours = |args: &str| plugin(&sandbox, args).ok().stdout;
    let theirs = |format: &str| sandbox.kubectl(&["get", "appstacks", "-o", format]).ok().stdout;
    let items = &parse(&theirs("json"))["items"];

    assert_eq!(ours("status -o name"), theirs("name"));
    assert_eq!(&parse(&ours("status -o json"))["items"], items);
    assert_eq!(&serde_saphyr::from_str::<Value>(&ours("status -oyaml")).unwrap()["items"], items);
    assert_eq!(parse(&ours("status b -o json")), items[1]);
    assert_eq!(read_by_kubectl(&sandbox, &ours("status b -o yaml")), items[1]);
}

#[test]
fn yaml_keeps_strings_as_strings_for_kubectl() {
    let sandbox = Sandbox::without_operator();
    let words = "yes no on off y N Yes OFF true null ~ 0644 089 0o17 0x1F 0b11 1e3 1E+3 .5 5. 1_000 +1 -0 .inf .NaN \
                 12:30 1:2:3.4 2026-01-02 2026-01-02T03:04:05Z << = - ? --- ... \
                 *a &a !a %a @a `a #a a: [a] {a} | > ' \" \\";
    let long = "a long line ".repeat(20);
    let spaced = ["", " ", " a", "a ", "a: b", "a #b", "a\nb", "a\n\n", "\ta", "\r", "\u{1b}[0m", &long];
    let unicode = ["\u{7f}", "a\u{85}b", "\u{a0}", "a\u{2028}b", "a\u{202e}b", "\u{feff}a", "\u{ffff}", "é日🦀"];
    let values: Vec<&str> = words.split(' ').chain(spaced).chain(unicode).collect();
    let mut create = command(&sandbox, "create no --image on:1 --dry-run=client -o yaml");
    create.args(values.iter().enumerate().map(|(index, value)| format!("--env=V{index}={value}")));

    let stack = read_by_kubectl(&sandbox, &Run::of(&mut create).ok().stdout);

    assert_eq!(stack["metadata"]["name"], "no");
    for (index, value) in values.iter().enumerate() {
        assert_eq!(stack["spec"]["env"][index]["value"], *value);
    }
}

#[test]
fn yaml_keeps_keys_as_strings_for_kubectl() {
    let sandbox = Sandbox::without_operator();
    let labels = json!({"yes": "no", "on": "off", "y": "n", "0644": "1e3", "null": "true"});
    sandbox.apply_stack("api", web());
    sandbox.patch::<appstack::AppStack>("api", "test", json!({"metadata": {"labels": labels}}));

    let yaml = plugin(&sandbox, "status api -o yaml").ok().stdout;

    assert_eq!(read_by_kubectl(&sandbox, &yaml)["metadata"]["labels"], labels);
}

#[test]
fn colour_is_off_in_a_pipe_and_under_no_color() {
    let sandbox = Sandbox::without_operator();
    sandbox.apply_stack("api", web());
    let coloured = |variables: &[&str]| {
        let run = Run::of(command(&sandbox, "status api").envs(variables.iter().map(|name| (name, "1")))).ok();
        run.stdout.contains('\u{1b}')
    };

    assert!(!coloured(&[]));
    assert!(coloured(&["CLICOLOR_FORCE"]));
    assert!(!coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_closed_pipe_is_quiet_and_changes_no_exit_code() {
    let sandbox = Sandbox::without_operator();
    let closed = || std::io::pipe().unwrap().1;
    sandbox.apply_stack("api", web());

    for args in ["status", "status api", "status -o yaml", "--help"] {
        assert_eq!(Run::of(command(&sandbox, args).stdout(closed())).ok().stderr, "");
    }
    let mut waiting = command(&sandbox, "create late --image api:1 --wait --timeout 100ms");
    assert_eq!(Run::of(waiting.stdout(closed()).stderr(closed())).code, 4);
}
