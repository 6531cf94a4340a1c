//! Long blocks run in parts, with the same bits on any number of threads and processes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Barrier};
use std::thread;

use drawmill_model::cluster::{Leader, Link, serve};
use drawmill_model::{Executor, Expr, Matrix, Program, Special, gradient};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{compiled, spread};

/// Not a whole number of vectors, so the last part ends inside one.
const ROWS: usize = 70_003;
const GROUPS: usize = 50;

struct Case {
    name: &'static str,
    dimension: usize,
    function: Box<dyn Fn(&Expr) -> Expr>,
    /// Whether its rows need nothing but the data and a few numbers.
    is_sent: bool,
}

fn case(name: &'static str, dimension: usize, function: impl Fn(&Expr) -> Expr + 'static) -> Case {
    Case {
        name,
        dimension,
        function: Box::new(function),
        is_sent: true,
    }
}

fn regression(name: &'static str, columns: usize) -> Case {
    let data = Matrix::new(ROWS, columns, Expr::from(spread(ROWS * columns)) - 0.5);
    let outcomes = Expr::from(spread(ROWS));
    case(name, columns, move |x| {
        ((&data * x) * &outcomes).ln_1p_exp()
    })
}

fn grouped(name: &'static str, group: impl Fn(usize) -> usize) -> Case {
    let (groups, data): (Vec<usize>, Expr) = ((0..ROWS).map(group).collect(), spread(ROWS).into());
    case(name, GROUPS, move |x| {
        (x.gather(&groups) * &data).ln_1p_exp().exp()
    })
}

fn cases() -> Vec<Case> {
    let [first, second, third] = [(); 3].map(|()| Expr::from(spread(ROWS)));
    let sorted: Vec<usize> = (0..ROWS).map(|row| row * GROUPS / ROWS).collect();
    let stored = case("columns kept between stages", GROUPS, move |x| {
        let effects = x.gather(&sorted);
        let column = (&effects * &second).ln_1p_exp();
        ((&column - column.mean()) * effects).ln_1p_exp()
    });
    let own = case("an unknown for each row", ROWS, move |x| {
        (x * &third).ln_1p_exp()
    });
    vec![
        regression("a matrix in the pool", 5),
        regression("a matrix read in place", 61),
        grouped("sorted groups", |row| row * GROUPS / ROWS),
        grouped("shuffled groups", |row| row * 7 % GROUPS),
        case("a special function", 2, move |x| {
            (x.at(0) * &first + x.at(1)).ln_gamma()
        }),
        Case {
            is_sent: false,
            ..stored
        },
        Case {
            is_sent: false,
            ..own
        },
    ]
}

fn executor(case: &Case) -> Executor {
    let x = [Expr::variable(case.dimension)];
    let value = (case.function)(&x[0]).sum();
    let outputs = [value.clone(), gradient(&value, &x).remove(0)];
    let program = Program::compile(&x, &outputs).unwrap();
    assert!(program.parts() > 1, "{} is not divided", case.name);
    Executor::new(Arc::new(program))
}

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap()
}

/// The result at a point, after one at another that could leave something behind.
fn bits(executor: &mut Executor, dimension: usize) -> Vec<u64> {
    executor.run(&vec![f64::NAN; dimension]);
    let result = executor.run(&spread(dimension));
    result.iter().map(|value| value.to_bits()).collect()
}

type Message = Vec<u8>;

/// One process's ends of the channels to and from each other one.
struct Channels(Vec<(Sender<Message>, Receiver<Message>)>);

// SAFETY: channels keep messages whole and in order, and all ends are in this process.
unsafe impl Link for Channels {
    fn send(&mut self, to: usize, message: &[u8]) {
        self.0[to.saturating_sub(1)]
            .0
            .send(message.to_vec())
            .unwrap();
    }

    fn receive(&mut self, from: usize, message: &mut [u8]) {
        message.copy_from_slice(&self.0[from.saturating_sub(1)].1.recv().unwrap());
    }
}

/// Runs `work` as the leader of `processes`, which are threads here.
fn lead(processes: usize, work: impl FnOnce(&Leader)) {
    thread::scope(|scope| {
        let start = |_| {
            let ((order, orders), (answer, answers)) = (channel(), channel());
            scope.spawn(|| serve(&mut Channels(vec![(answer, orders)])));
            (order, answers)
        };
        work(&Leader::new(Channels((1..processes).map(start).collect()), processes).unwrap());
    });
}

/// A leader takes over the whole process, so the tests of this file run one at a time.
fn alone() -> std::sync::MutexGuard<'static, ()> {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    TURN.lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[test]
fn parts_add_up_to_what_the_plain_evaluator_gives() {
    let _turn = alone();
    for case in cases() {
        compiled(&*case.function, &spread(case.dimension));
    }
}

#[test]
fn threads_and_processes_change_no_bit() {
    let _turn = alone();
    for case in cases() {
        let (name, dimension, executor) = (case.name, case.dimension, executor(&case));
        // Each thread is a chain, and then one chain has them all.
        let on = |threads: usize| {
            let (pool, mut only) = (pool(threads), executor.clone());
            let clones = std::sync::Mutex::new(vec![executor.clone(); threads]);
            let take = || clones.lock().unwrap().pop().unwrap();
            let mut results = pool.broadcast(|_| bits(&mut take(), dimension));
            results.push(pool.install(|| bits(&mut only, dimension)));
            results
        };
        let expected = on(1).remove(0);
        let check = |threads| assert!(on(threads).iter().all(|got| *got == expected), "{name}");
        check(5);
        for processes in [2, 3, 40] {
            lead(processes, |leader| {
                check(3);
                assert!(leader.reductions() > 0 || !case.is_sent, "{name}");
            });
        }
    }
}

#[test]
fn servers_follow_programs_that_come_and_go() {
    let _turn = alone();
    let cases = [
        regression("narrow", 5),
        regression("wide", 9),
        regression("between", 7),
    ];
    let result = |case: &Case| bits(&mut executor(case), case.dimension);
    let expected: Vec<_> = cases.iter().map(result).collect();
    lead(3, |_| {
        let mut lasting = executor(&cases[0]);
        for (case, own) in cases.iter().zip(&expected) {
            assert_eq!(bits(&mut lasting, 5), expected[0]);
            assert_eq!(result(case), *own);
        }
    });
}

#[test]
fn few_rows_are_not_divided() {
    let x = [Expr::variable(7)];
    let value = (&Matrix::new(3000, 7, spread(21_000)) * &x[0])
        .ln_1p_exp()
        .sum();
    assert_eq!(
        Program::compile(&x, &gradient(&value, &x)).unwrap().parts(),
        1
    );
}

/// The two threads meet inside the function, so this ends only if an idle one takes a part.
#[test]
fn an_idle_thread_helps_and_its_panic_reaches_the_caller() {
    static MEETING: Barrier = Barrier::new(2);
    static HAS_MET: AtomicBool = AtomicBool::new(false);
    thread_local!(static IS_CALLER: AtomicBool = const { AtomicBool::new(false) });
    static MEET: Special = Special {
        name: "meet",
        evaluate: |x, _, _| {
            if !HAS_MET.load(Ordering::SeqCst) {
                MEETING.wait();
                HAS_MET.store(true, Ordering::SeqCst);
                assert!(
                    IS_CALLER.with(|is| is.load(Ordering::SeqCst)),
                    "the helper fails"
                );
            }
            x
        },
        partial: |_, _, _| 1.0.into(),
    };
    let _turn = alone();
    let x = [Expr::variable(1)];
    let value = MEET.apply([&x[0] * spread(ROWS)]).sum();
    let mut executor = Executor::new(Arc::new(Program::compile(&x, &[value]).unwrap()));
    pool(2).install(|| {
        IS_CALLER.with(|is| is.store(true, Ordering::SeqCst));
        let panic = catch_unwind(AssertUnwindSafe(|| executor.run(&[1.0])[0])).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"the helper fails"));
        assert_eq!(executor.run(&[0.0]), [0.0]);
    });
}
