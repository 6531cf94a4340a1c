//! The `report` command. `crates/report/tests/check_page.py` opens such pages in a browser.

use crate::support::*;

const SCHOOLS: &str = "eight_schools.stan --data eight_schools.csv --seed 1";

#[test]
fn a_run_and_its_program_give_the_same_whole_page() {
    let desk = Desk::new();
    desk.json(&format!("sample {SCHOOLS} --output run"));
    assert_eq!(
        desk.json("report run --title Schools")["output"],
        "run.html"
    );
    desk.json(&format!("report {SCHOOLS} --title Schools"));
    let page = desk.read("run.html");
    assert!(page == desk.read("eight_schools.html"));
    let parts = [
        "<h1>Pass",
        "<td>effect[A]</td>",
        "class=\"prior\"",
        "The ranks of tau",
        "each entry of effect",
        "log tau",
        "P(replicate &gt; data)",
    ];
    assert_holds(&page, &parts);
}

#[test]
fn what_cannot_be_drawn_is_left_out_with_the_reason() {
    let desk = Desk::new();
    desk.json("sample wages.stan --data wages.csv --seed 1 --output run");
    desk.json("report run");
    let page = desk.read("run.html");
    assert_holds(
        &page,
        &["No prior is drawn", "improper", "does not reproduce"],
    );
    assert!(!page.contains("class=\"prior\""));

    desk.json("report run/chain_1.csv run/chain_2.csv --output chains.html");
    assert_holds(
        &desk.read("chains.html"),
        &["came with no model", "The posterior density of b1"],
    );
}

#[test]
fn a_failed_fit_is_reported_with_its_divergences_and_exits_3() {
    let desk = Desk::new();
    let draw = |at: u32| {
        format!(
            "0,{},{},{}\n",
            u8::from(at == 7),
            at * 37 % 101,
            at * 53 % 97
        )
    };
    desk.write(
        "c.csv",
        &("lp__,divergent__,a,b\n".to_owned() + &(0..50).map(draw).collect::<String>()),
    );
    let outcome = desk.run("report c.csv").exits(3);
    assert_holds(&outcome.stdout, &["FAIL", "Wrote c.html"]);
    let parts = [
        "<h1>Fail",
        "1 of 50 transitions diverged",
        "non-centred",
        "class=\"divergent\" d=\"M",
    ];
    assert_holds(&desk.read("c.html"), &parts);
}

#[test]
fn labels_and_titles_stay_text() {
    let desk = Desk::new();
    let rows = "<script>x</script>,28,15\nR&D `<b>`,8,10\n\"\"\"><i>\",-3,16\n";
    desk.write(
        "odd.csv",
        &format!("school,estimate,standard_error\n{rows}"),
    );
    desk.run("report eight_schools.stan --data odd.csv --seed 1 --title '</title><u>'");
    let page = desk.read("eight_schools.html");
    assert_holds(
        &page,
        &[
            "effect[&lt;script&gt;x&lt;/script&gt;]",
            "&lt;/title&gt;&lt;u&gt;",
        ],
    );
    assert!(
        ["<script", "<b>", "<i>", "<u>", "R&D"]
            .iter()
            .all(|markup| !page.contains(markup))
    );
}

#[test]
fn a_thousand_parameters_make_a_small_page_with_the_worst_first() {
    let desk = Desk::new();
    let names: Vec<String> = (1..=1000).map(|entry| format!("x.{entry}")).collect();
    let mut state = 1u64;
    let mut draw = |at: u32| {
        let value = |entry| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            // One entry drifts.
            ((state >> 54) + u64::from(if entry == 777 { 100 * at } else { 0 })).to_string()
        };
        (0..=1000).map(value).collect::<Vec<_>>().join(",") + "\n"
    };
    desk.write(
        "c.csv",
        &(format!("lp__,{}\n", names.join(",")) + &(0..200).map(&mut draw).collect::<String>()),
    );
    desk.run("report c.csv").exits(3);
    let page = desk.read("c.html");
    assert_holds(
        &page,
        &[
            "<tbody><tr><td>x[777]</td>",
            "<h3>x[777]",
            "<td>x[1000]</td>",
        ],
    );
    assert_eq!(page.matches("The posterior density").count(), 12);
    assert!(page.len() < 700_000, "{}", page.len());
}

#[test]
fn only_an_earlier_report_is_overwritten() {
    let desk = Desk::new();
    let report = |output| {
        desk.run(&format!(
            "report proportion.stan --data ten_of_ten.json --seed 1 --output {output}"
        ))
    };
    report("fit.html").exits(0);
    report("fit.html").exits(0);
    report("wages.csv").refuses(&["wages.csv", "never overwritten"]);
    assert!(!desk.read("wages.csv").contains("html"));
}
