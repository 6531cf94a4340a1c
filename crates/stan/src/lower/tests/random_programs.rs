//! Random nests of loops, conditions and assignments, which find what examples do not.

use rand::RngExt;

use super::*;

const PROGRAMS: u64 = 150;
const SIZE: usize = 16;

struct Writer {
    generator: Generator,
    counters: Vec<String>,
    reals: Vec<String>,
    vectors: Vec<String>,
    names: usize,
}

impl Writer {
    fn below(&mut self, limit: usize) -> usize {
        self.generator.random_range(0..limit)
    }

    fn one_of(&mut self, list: fn(&Self) -> &Vec<String>) -> String {
        let index = self.below(list(self).len());
        list(self)[index].clone()
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn index(&mut self) -> String {
        let counter = self.one_of(|writer| &writer.counters);
        match self.below(10) {
            0 => (1 + self.below(SIZE)).to_string(),
            1 => format!("g[{counter}]"),
            2 => format!("max({counter} - 1, 1)"),
            3 => format!("min({counter} + 1, {SIZE})"),
            _ => counter,
        }
    }

    fn place(&mut self) -> String {
        match self.below(6) {
            0 | 1 => self.one_of(|writer| &writer.reals),
            2 => format!("M[{}, {}]", self.index(), self.index()),
            _ => format!(
                "{}[{}]",
                self.one_of(|writer| &writer.vectors),
                self.index()
            ),
        }
    }

    fn real(&mut self) -> String {
        match self.below(9) {
            0..=2 => format!("sin({} + b)", self.place()),
            3 => format!("{} * x[{}]", self.real(), self.index()),
            4 => format!("({} ? {} : b)", self.condition(), self.real()),
            5 => format!("sin(sum({}))", self.one_of(|writer| &writer.vectors)),
            6 => format!("sum(u[1:y[{}] % 2])", self.index()),
            _ => format!("u[g[{}]] * x[{}]", self.index(), self.index()),
        }
    }

    fn condition(&mut self) -> String {
        match self.below(4) {
            0 => format!("x[{}] > a", self.index()),
            _ => format!("y[{}] > {}", self.index(), self.below(3)),
        }
    }

    fn statement(&mut self, depth: usize) -> String {
        match self.below(if depth == 0 { 8 } else { 14 }) {
            0..=2 => format!("{} = {};", self.place(), self.real()),
            3 | 4 => format!("{} += {};", self.place(), self.real()),
            5 | 6 => format!("target += {};", self.real()),
            7 => format!(
                "if ({}) {};",
                self.condition(),
                ["continue", "continue", "break"][self.below(3)]
            ),
            8 => format!("if ({}) {}", self.condition(), self.block(depth - 1)),
            9 => format!(
                "if ({}) {} else {}",
                self.condition(),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            10 => format!(
                "{} = M[:, {}] * a;",
                self.one_of(|writer| &writer.vectors),
                self.index()
            ),
            _ if self.counters.len() < 3 => self.for_loop(depth),
            _ => self.block(depth - 1),
        }
    }

    fn for_loop(&mut self, depth: usize) -> String {
        let upper = match self.below(4) {
            _ if self.counters.is_empty() => SIZE.to_string(),
            0 | 1 => self.index(),
            2 => "3".into(),
            _ => SIZE.to_string(),
        };
        let counter = self.name();
        self.counters.push(counter.clone());
        let body = self.block(depth - 1);
        self.counters.pop();
        format!("for ({counter} in 1:{upper}) {body}")
    }

    fn block(&mut self, depth: usize) -> String {
        let (reals, vectors, name) = (self.reals.len(), self.vectors.len(), self.name());
        let mut text = String::from("{ ");
        match self.below(5) {
            0 | 1 => {
                text += &format!("real {name} = {}; ", self.real());
                self.reals.push(name);
            }
            2 => {
                text += &format!("vector[{SIZE}] {name} = b * x[1:{SIZE}]; ");
                self.vectors.push(name);
            }
            _ => {}
        }
        for _ in 0..=self.below(3) {
            text += &(self.statement(depth) + " ");
        }
        self.reals.truncate(reals);
        self.vectors.truncate(vectors);
        text + "}"
    }
}

#[test]
fn random_loops_give_what_they_give_on_numbers() {
    for seed in 0..PROGRAMS {
        let mut writer = Writer {
            generator: Generator::seed_from_u64(seed),
            counters: Vec::new(),
            reals: vec!["r".into(), "s".into()],
            vectors: vec!["p".into(), "q".into()],
            names: 0,
        };
        let statements = format!(
            "real r = a; real s = 2; vector[{SIZE}] p = x[1:{SIZE}]; vector[{SIZE}] q = p * b; matrix[{SIZE}, {SIZE}] M = p * q';
             {}
             target += r + 2 * s + x[1:{SIZE}]' * (p + 2 * q + M * x[2:{SIZE} + 1]);",
            writer.for_loop(1 + seed as usize % 3)
        );
        agreed("", &statements);
        // Generated quantities are traced, or else take a shorter way through scalars.
        let (statements, point) = (statements.replace("target +=", "total +="), POINTS[0]);
        let text = format!(
            "transformed data {{ {ROWS} }} parameters {{ {PARAMETERS} }} generated quantities {{ real total = 0; {{ {statements} }} }}"
        );
        let expected = on_numbers(
            "",
            &format!("real total = 0; {statements} target += total;"),
        )(&point);
        for model in [model(&text), interpreted(&text)] {
            let found = try_draw(&model, &point, 1).unwrap()[point.len()];
            assert_close(found, expected, 1e-11, &statements);
        }
    }
}
