//! Helper threads, which wait a moment for the next call before they end.
//!
//! A call has its helpers to itself, and starts more if too few are idle. So no call waits for
//! another, and work may make calls of its own.
#![allow(unsafe_code)]

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, Instant};

use super::lock;

/// How long a helper waits for work. Starting a new one takes about a thousandth of this.
const PATIENCE: Duration = Duration::from_millis(100);

/// How long a caller stays awake for a helper's last job. Being woken takes a good part of one.
const LAST_JOB: Duration = Duration::from_micros(500);

static IDLE: Mutex<Vec<Helper>> = Mutex::new(Vec::new());

type Task<'a> = &'a (dyn Fn() + Sync);
type Panic = Box<dyn Any + Send>;

enum State {
    Idle,
    Offered(Task<'static>),
    Working,
    /// Waiting for the caller to take the outcome.
    Done(Option<Panic>),
    Ended,
}

/// Where a caller and a helper meet.
struct Desk {
    state: Mutex<State>,
    changed: Condvar,
}

impl Desk {
    fn set(&self, mut held: MutexGuard<'_, State>, state: State) {
        *held = state;
        drop(held);
        self.changed.notify_all();
    }

    /// The helper's whole life.
    fn serve(&self) {
        loop {
            let has_no_news = |state: &mut State| matches!(state, State::Idle | State::Done(_));
            let waited = self
                .changed
                .wait_timeout_while(lock(&self.state), PATIENCE, has_no_news);
            let (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            match *state {
                State::Offered(task) => {
                    self.set(state, State::Working);
                    let panic = catch_unwind(AssertUnwindSafe(task)).err();
                    self.set(lock(&self.state), State::Done(panic));
                }
                State::Done(_) => {}
                _ => return self.set(state, State::Ended),
            }
        }
    }

    /// Takes back an offer, or waits for the work to end.
    fn settle(&self) -> Option<Panic> {
        let is_working = |state: &mut State| matches!(state, State::Working);
        let start = Instant::now();
        while is_working(&mut lock(&self.state)) && start.elapsed() < LAST_JOB {
            std::thread::yield_now();
        }
        let waited = self.changed.wait_while(lock(&self.state), is_working);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        match std::mem::replace(&mut *state, State::Idle) {
            State::Done(panic) => panic,
            _ => None,
        }
    }
}

struct Helper {
    desk: Arc<Desk>,
    #[cfg_attr(not(unix), allow(dead_code))]
    thread: JoinHandle<()>,
}

impl Helper {
    /// Offers `task` to an idle helper, or else to a new one, if the system has a thread to give.
    fn hire(task: Task<'static>) -> Option<Self> {
        for helper in std::iter::from_fn(|| idle().pop()) {
            let state = lock(&helper.desk.state);
            if matches!(*state, State::Idle) {
                helper.desk.set(state, State::Offered(task));
                return Some(helper);
            }
        }
        let desk = Arc::new(Desk {
            state: State::Offered(task).into(),
            changed: Condvar::new(),
        });
        let own = Arc::clone(&desk);
        let thread = Builder::new()
            .name("brisktok".into())
            .spawn(move || own.serve())
            .ok()?;
        Some(Self { desk, thread })
    }
}

fn idle() -> MutexGuard<'static, Vec<Helper>> {
    #[cfg(unix)]
    fork::HANDLERS.add();
    lock(&IDLE)
}

/// Runs `own` on this thread, and offers `task` to `count` others meanwhile. Those that haven't
/// begun it when `own` ends never do. A panic in any of them is passed on.
pub fn with_helpers(count: usize, task: Task<'_>, own: impl FnOnce()) {
    // SAFETY: only the lifetime changes. The task goes to no desks but those of `helpers`, and each
    // is settled before this function returns or unwinds, since nothing else in it panics. A
    // settled desk doesn't hold the task, and its helper isn't running it.
    let task = unsafe { std::mem::transmute::<Task<'_>, Task<'static>>(task) };
    let mut helpers = Vec::with_capacity(count);
    let own_panic = catch_unwind(AssertUnwindSafe(|| {
        helpers.extend((0..count).map_while(|_| Helper::hire(task)));
        own();
    }));
    let panics: Vec<Panic> = helpers
        .iter()
        .filter_map(|helper| helper.desk.settle())
        .collect();
    if count > 0 {
        idle().append(&mut helpers);
    }
    if let Some(panic) = own_panic.err().into_iter().chain(panics).next() {
        resume_unwind(panic);
    }
}

/// Idle helpers end before a fork. So the child expects none, and Python sees no threads to warn of.
#[cfg(unix)]
mod fork {
    use std::cell::Cell;

    use super::*;
    use crate::fork::Handlers;

    pub static HANDLERS: Handlers = Handlers::new(before, after);

    thread_local!(static HELD: Cell<Option<MutexGuard<'static, Vec<Helper>>>> = const { Cell::new(None) });

    extern "C" fn before() {
        let _ = HELD.try_with(|held| {
            let mut idle = held.take().unwrap_or_else(|| lock(&IDLE));
            idle.iter()
                .for_each(|Helper { desk, .. }| desk.set(lock(&desk.state), State::Ended));
            idle.drain(..).for_each(|helper| drop(helper.thread.join()));
            held.set(Some(idle));
        });
    }

    extern "C" fn after() {
        let _ = HELD.try_with(Cell::take);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::thread::{scope, sleep};

    use super::*;

    #[test]
    fn no_helper_outlasts_its_call() {
        let calls = |seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let counters: Vec<[AtomicUsize; 2]> = (0..300).map(|_| Default::default()).collect();
            let seen = Vec::from_iter(counters.iter().map(|[begun, ended]| {
                let [own, other] = [100, 900].map(|most| Duration::from_micros(random.u64(..most)));
                let task = || {
                    begun.fetch_add(1, SeqCst);
                    sleep(other);
                    ended.fetch_add(1, SeqCst);
                };
                with_helpers(random.usize(..4), &task, || sleep(own));
                ended.load(SeqCst)
            }));
            sleep(PATIENCE / 4);
            assert!(seen.iter().any(|&count| count > 0));
            assert!(
                counters
                    .iter()
                    .map(|[begun, _]| begun.load(SeqCst))
                    .eq(seen)
            );
        };
        scope(|scope| (0..3).for_each(|seed| _ = scope.spawn(move || calls(seed))));
    }

    #[test]
    fn every_call_gets_its_helpers_whether_old_ones_are_idle_busy_or_gone() {
        for pause in [Duration::ZERO, Duration::ZERO, PATIENCE, 2 * PATIENCE] {
            sleep(pause);
            let all = Barrier::new(9);
            let meet = || _ = all.wait();
            let inner = || with_helpers(2, &meet, meet);
            with_helpers(2, &inner, inner);
        }
    }

    #[test]
    fn a_panic_reaches_the_caller_once_all_have_stopped() {
        for helper_panics in [true, false, true] {
            let (both, ended) = (Barrier::new(2), AtomicUsize::new(0));
            let run = |panics: bool| {
                both.wait();
                if panics {
                    resume_unwind(Box::new(7));
                }
                sleep(4 * LAST_JOB);
                ended.fetch_add(1, SeqCst);
            };
            let call = || with_helpers(1, &|| run(helper_panics), || run(!helper_panics));
            assert_eq!(catch_unwind(call).unwrap_err().downcast_ref(), Some(&7));
            assert_eq!(ended.into_inner(), 1);
        }
    }
}
