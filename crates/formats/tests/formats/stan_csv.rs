use drawmill_formats::{
    Block, Chain, DrawTable, FileError, RunFolder, StanCsv, Variable, read_chains,
};
use proptest::prelude::*;

use crate::folders::save;
use crate::support::*;

fn read(texts: &[&str]) -> Result<StanCsv, FileError> {
    let folder = tempfile::tempdir().unwrap();
    let write = |(position, text)| {
        let path = folder.path().join(format!("out{position}.csv"));
        std::fs::write(&path, text).unwrap();
        path
    };
    read_chains(&texts.iter().enumerate().map(write).collect::<Vec<_>>())
}

fn written(variables: &[Variable], chain: &Chain) -> String {
    let table = DrawTable {
        variables: variables.to_vec(),
        chains: vec![chain.clone()],
        ..DrawTable::default()
    };
    let folder = tempfile::tempdir().unwrap();
    save(RunFolder::create(folder.path()).unwrap(), &table, true).unwrap();
    std::fs::read_to_string(folder.path().join("chain_1.csv")).unwrap()
}

fn first_column(text: &str) -> Vec<f64> {
    read(&[text]).unwrap().table.chains[0].columns[0].to_vec()
}

#[test]
fn a_chain_is_written_in_stans_layout() {
    let table = small_table();
    let text = written(&table.variables, &table.chains[0]);
    let (settings, rest) = text.split_once("lp__").unwrap();
    for setting in [
        "num_samples = 3",
        "save_warmup = 0",
        "seed = 18446744073709551615",
    ] {
        assert!(settings.contains(&format!("\n# {setting}\n")));
    }
    assert_eq!(
        rest,
        ",accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__,\
         mu,m.1.1,m.2.1,m.1.2,m.2.2,m.1.3,m.2.3\n\
         # Adaptation terminated\n\
         # Step size = 0.5\n\
         # Diagonal elements of inverse mass matrix:\n\
         # 1.25, 2\n\
         -1.5,0.75,0.5,2,3,0,2.25,101,111,121,131,141,151,161\n\
         -1.5,0.75,0.5,2,3,0,2.25,102,112,122,132,142,152,162\n\
         -1.5,0.75,0.5,2,3,0,2.25,103,113,123,133,143,153,163\n\
         # \n\
         #  Elapsed Time: 0.250000 seconds (Warm-up)\n\
         #                0.500000 seconds (Sampling)\n\
         #                0.750000 seconds (Total)\n\
         # \n"
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn printed_digits_give_the_same_bits_back(bits in prop::collection::vec(any::<u64>(), 0..20)) {
        let mut draws = vec![123456789.125, 0.1 + 0.2, 5e-324, -0.0, 9.0, 10.0, f64::INFINITY];
        draws.extend(bits.into_iter().map(f64::from_bits).filter(|draw| !draw.is_nan()));
        let chain = Chain { columns: vec![draws.as_slice().into()], ..Chain::default() };
        let read = first_column(&written(&[Variable::new("x", [], Block::Parameter)], &chain));
        prop_assert!(read.iter().map(|x| x.to_bits()).eq(draws.iter().map(|x| x.to_bits())));
    }
}

#[test]
fn warm_up_rows_are_left_out_in_every_comment_style() {
    let rows = "lp__,x\n0,1\n0,2\n0,3\n0,4\n";
    let marked = rows.replace("0,3", "# Adaptation terminated\n# Step size = 1\n\n0,3");
    for settings in [
        "# method = sample (Default)\n#   num_samples = 4\n#   num_warmup = 3\n\
         #   save_warmup = 1\n#   thin = 2\n",
        "#   num_samples = 2\n#   num_warmup = 2 (Default)\n#   save_warmup = true\n",
        "# iter=4\r\n# warmup=2\r\n# save_warmup=1\r\n# thin=1\r\n",
    ] {
        for body in [rows, &marked] {
            let read = read(&[&format!("{settings}{body}")]).unwrap();
            assert_eq!(
                *read.table.chains[0].columns[0],
                [3.0, 4.0],
                "{settings}{body}"
            );
            assert!(read.complete);
        }
    }
    for settings in [
        "# save_warmup = false",
        "# save_warmup = 1\n# algorithm = fixed_param",
    ] {
        let text = format!("# num_warmup = 2\n{settings}\n{rows}");
        assert_eq!(first_column(&text), [1.0, 2.0, 3.0, 4.0]);
    }
}

#[test]
fn a_file_cut_at_any_byte_gives_a_prefix_and_is_incomplete() {
    let table = small_table();
    let text = written(&table.variables, &table.chains[0]);
    let (start, end) = (
        text.find("# Adaptation").unwrap(),
        text.find("163\n").unwrap() + 3,
    );
    for length in start..=end {
        let read = read(&[&text[..length]]).unwrap();
        assert!(table.chains[0].columns[6].starts_with(&read.table.chains[0].columns[6]));
        assert!(!read.complete && read.notes[0].contains("of its 3 draws"));
    }
}

#[test]
fn chains_of_different_lengths_are_cut_to_the_shortest() {
    let read = read(&["lp__,x\n0,1\n0,2\n0,3\n", "lp__,x\n0,4\n0,5"]).unwrap();
    assert_eq!(*read.table.chains[0].columns[0], [1.0, 2.0]);
    assert_eq!(read.table.chains[0].statistic("lp__").unwrap(), [0.0, 0.0]);
    assert!(read.notes[0].contains("first 2 draws"));
}

#[test]
fn columns_out_of_stans_order_keep_their_own_names() {
    let header = "lp__,a.1,a.2,m.1.1,m.1.2,m.2.1,m.2.2,z.real,t:1.2,\"b[2,1]\"";
    let table = read(&[&format!("{header}\n")]).unwrap().table;
    assert_eq!(table.variables[0].shape, [2]);
    let names: Vec<String> = table
        .variables
        .iter()
        .flat_map(Variable::element_names)
        .collect();
    assert_eq!(
        names.join(" "),
        "a[1] a[2] m[1,1] m[1,2] m[2,1] m[2,2] z.real t:1[2] b[2,1]"
    );
}

#[test]
fn files_that_are_not_separate_chains_of_one_model_are_refused() {
    let chain = "lp__,x\n0,1\n0,2\n";
    for (texts, cause) in [
        (&[chain, chain][..], "same draws"),
        (&[chain, "lp__,y\n0,1\n"], "columns differ"),
        (
            &["# method = variational\nlp__,x\n0,1\n"],
            "`variational` method",
        ),
        (&["wage,educ\n1,2\n"], "no lp__ column"),
        (&[".chain,lp__,x\n1,0,1\n"], "several chains"),
        (&["lp__,x\n0,1\n0,one\n"], "line 3: `one` in column `x`"),
        (
            &["lp__,x\n0\n0,1\n"],
            "line 2: the header has 2 cells, but this row has 1",
        ),
        (&[""], "no header"),
    ] {
        assert_says(read(texts), &[cause]);
    }
}
