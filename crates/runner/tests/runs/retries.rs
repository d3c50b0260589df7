//! The same code again, with no key, while it is not known whether the first answer arrived.

use crate::bench::{Bench, pending};

/// Runs `code` until it rests, and gives the name of its request.
fn unconfirmed(bench: &Bench, code: &str) -> String {
    let execute = bench.watched(code);
    bench.launch(execute.clone());
    bench.world.pass(20);
    execute.request
}

#[test]
fn a_crash_before_the_answer_is_handed_over_does_not_have_the_write_repeated() {
    let bench = Bench::new();
    unconfirmed(&bench, "write");
    assert_eq!(bench.ledger().len(), 1);
    let bench = bench.crash();
    assert_eq!((bench.execute("write").writes.len(), bench.ledger().len()), (1, 1));
}

#[test]
fn nor_the_write_before_a_pause() {
    let bench = Bench::new();
    unconfirmed(&bench, "write gated");
    let bench = bench.crash();
    assert_eq!((pending(&bench.execute("write gated")).len(), bench.ledger().len()), (1, 1));
}

#[test]
fn an_answer_that_was_handed_over_stays_so_through_a_crash() {
    let bench = Bench::new();
    bench.session.delivered(&unconfirmed(&bench, "write")).unwrap();
    let bench = bench.crash();
    bench.execute("write");
    assert_eq!(bench.ledger().len(), 2);
}

#[test]
fn a_request_that_overtakes_the_news_of_the_first_waits_for_it() {
    for (has_arrived, writes) in [(true, 2), (false, 1)] {
        let bench = Bench::new();
        let request = unconfirmed(&bench, "write");
        bench.launch(bench.watched("write"));
        bench.world.pass(50);
        assert_eq!(bench.ledger().len(), 1);
        let session = &bench.session;
        if has_arrived { session.delivered(&request) } else { session.disconnected(&request) }
            .unwrap();
        bench.world.pass(20);
        assert_eq!(bench.ledger().len(), writes);
        bench.pass(1000);
        assert_eq!(bench.ledger().len(), writes);
    }
}

#[test]
fn without_news_it_runs_after_a_moment() {
    let bench = Bench::new();
    unconfirmed(&bench, "write");
    bench.execute("write");
    assert_eq!(bench.ledger().len(), 2);
}

#[test]
fn a_retry_joins_a_young_run_that_has_yet_to_write() {
    let bench = Bench::new();
    let request = unconfirmed(&bench, "read.200 write");
    bench.launch(bench.watched("read.200 write"));
    bench.world.pass(130);
    bench.session.disconnected(&request).unwrap();
    bench.pass(1000);
    assert_eq!((bench.outside.index.borrow().len(), bench.ledger().len()), (1, 1));
}

#[test]
fn a_run_that_only_read_needs_no_news() {
    let bench = Bench::new();
    unconfirmed(&bench, "read");
    let began = bench.world.clock().now();
    bench.execute("read");
    assert!(bench.world.clock().now() - began < 20);
    bench.pass(1000);
    assert_eq!(bench.outside.index.borrow().len(), 2);
}
