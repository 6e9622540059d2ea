use serde_json::{Value, json};

use super::*;
use crate::checks::fixtures::typed;

/// In pieces of every size.
fn read(wanted: &Wanted, earlier: &Arc<Marks>, page: &str) -> Result<(Summary, Marks), &'static str> {
    let in_pieces = |size| {
        let mut reader = Page::new(wanted.clone().into(), Arc::clone(earlier));
        for mut bytes in page.as_bytes().chunks(size) {
            while !bytes.is_empty() {
                bytes = reader.read_line(bytes);
            }
        }
        reader.finish()
    };
    let summary = |size| in_pieces(size).map(|(summary, _)| summary);
    assert!(page.len() > 100_000 || [1, 7].into_iter().all(|size| summary(size) == summary(1 << 20)));
    in_pieces(1 << 20)
}

fn summary(errors: &Value, page: &str) -> Result<Summary, &'static str> {
    let wanted = Wanted::of(&typed(json!({"counter": "hits_total", "errors": errors})));
    read(&wanted, &Arc::default(), page).map(|(summary, _)| summary)
}

#[test]
fn the_lines_of_common_clients_are_read() {
    let page = concat!(
        "# HELP hits_total hits_total{code=\"500\"} 9\n# TYPE hits counter\n",
        "hit{a=\"b\"} 1\nhit{a=\"c\"} 1\n",
        "hits_total{code=\"200\",path=\"/a,b=\\\"} 7\\\\\"} 1.0e2\r\n",
        "hits_total{status=\"503\",} 3.0 1700000000\n",
        "hits_created{code=\"500\"} 1700000000\nhits_total_bytes{code=\"500\"} 9\n",
        "hits_total { status_code = \"500\" } 2 # {trace_id=\"a\"} 1\n# EOF",
    );
    for (errors, bad) in [(Value::Null, 5.0), (json!({"status": "50[23]|4.."}), 3.0), (json!({"code": "0"}), 0.0)] {
        assert_eq!(summary(&errors, page).unwrap().added.all, Count { requests: 105.0, bad });
    }
}

#[test]
fn a_counter_that_is_absent_unused_unlabelled_malformed_or_huge_is_told_apart() {
    let of = |page: &str| summary(&Value::Null, page);
    assert!(!of(&format!("<html>{}\nother 1\n", "x".repeat(50_000))).unwrap().has_counter);
    assert_eq!(of("# TYPE hits_total counter\n"), Ok(Summary { has_counter: true, ..Summary::default() }));
    assert_eq!(of("hits_total 5\n").unwrap().mislabelling, Some(Mislabelling::Unknown));
    for line in ["hits_total{code=\"500} 1", "hits_total{code=500} 1", "hits_total{code=\"500\"} NaN", "hits_total{"] {
        assert!(of(line).unwrap_err().contains("text format"), "{line}");
    }
    let series = |count| {
        (0..count).map(|it| format!("hits_total{{code=\"500\",path=\"/{it}\"}} 1")).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(of(&series(MAX_SERIES)).unwrap().added.routes.len(), 2 * MAX_ROUTES);
    assert!(of(&series(MAX_SERIES + 1)).unwrap_err().contains("20,000 series"));
}

/// Between its two pages, each application had 20 good requests, and 5 to `/checkout` that failed. Each took 50 ms.
#[test]
fn the_defaults_suit_the_pages_of_real_libraries() {
    for library in ["django", "fastapi", "node", "go"] {
        let page = |when| {
            let path = format!("{}/../tests/fixtures/pages/{library}.{when}.txt", env!("CARGO_MANIFEST_DIR"));
            std::fs::read_to_string(path).unwrap()
        };
        let mut wanted = Wanted::of(&typed(json!({})));
        let (first, _) = read(&wanted, &Arc::default(), &page("before")).unwrap();
        wanted.counter = first.known_counter.map(|index| names::COUNTERS[index].to_owned());
        wanted.timer = first.known_timer.map(|index| names::TIMERS[index].to_owned());
        let (_, marks) = read(&wanted, &Arc::default(), &page("before")).unwrap();
        let (summary, _) = read(&wanted, &marks.into(), &page("after")).unwrap();

        let Summary { added, timed: (requests, seconds), mislabelling: None, has_fallen: false, .. } = &summary else {
            panic!("{library}: {summary:?}");
        };
        let checkout = added.routes.iter().find(|(route, _)| route.contains("checkout")).map(|(_, count)| *count);
        assert_eq!(checkout, Some(Count { requests: 5.0, bad: 5.0 }), "{library}: {summary:?}");
        // Some count the first scrape too.
        assert!(
            (25.0..=26.0).contains(&added.all.requests) && (0.04..0.1).contains(&(seconds / requests)),
            "{library}: {summary:?}"
        );
    }
}
