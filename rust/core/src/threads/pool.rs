//! Helper threads, which wait a moment for the next call before they end.
//!
//! A call has its helpers to itself, and takes only as many as the process has to spare. It never
//! waits for one, or for another call, which is why the pool is our own. Keeping helpers for a
//! moment gains 11 to 32% on batches of 64 KB to 1 MB.
#![allow(unsafe_code)]

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, Instant};

use super::lock;

/// How long a helper waits for work. Starting a new one takes about a thousandth of this.
const IDLE_TIMEOUT: Duration = Duration::from_millis(100);

/// How long a caller stays awake for a helper's last job. Being woken takes a good part of one.
const LAST_JOB: Duration = Duration::from_micros(500);

static IDLE: Mutex<Vec<Helper>> = Mutex::new(Vec::new());

/// The helpers that calls hold now.
static BUSY: AtomicUsize = AtomicUsize::new(0);

type Task<'a> = &'a (dyn Fn() + Sync);
type Panic = Box<dyn Any + Send>;

enum PoolState {
    Idle,
    Offered(Task<'static>),
    Working,
    /// Waiting for the caller to take the outcome.
    Done(Option<Panic>),
    Ended,
}

/// Where a caller and a helper meet.
struct Mailbox {
    state: Mutex<PoolState>,
    changed: Condvar,
}

impl Mailbox {
    fn set(&self, mut held: MutexGuard<'_, PoolState>, state: PoolState) {
        *held = state;
        drop(held);
        self.changed.notify_all();
    }

    /// The helper's whole life.
    fn run_tasks(&self) {
        loop {
            let has_no_news =
                |state: &mut PoolState| matches!(state, PoolState::Idle | PoolState::Done(_));
            let waited =
                self.changed
                    .wait_timeout_while(lock(&self.state), IDLE_TIMEOUT, has_no_news);
            let (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            match *state {
                PoolState::Offered(task) => {
                    self.set(state, PoolState::Working);
                    let panic = catch_unwind(AssertUnwindSafe(task)).err();
                    self.set(lock(&self.state), PoolState::Done(panic));
                }
                PoolState::Done(_) => {}
                _ => return self.set(state, PoolState::Ended),
            }
        }
    }

    /// Takes back an offer, or waits for the work to end.
    fn recall(&self) -> Option<Panic> {
        let is_working = |state: &mut PoolState| matches!(state, PoolState::Working);
        let start = Instant::now();
        while is_working(&mut lock(&self.state)) && start.elapsed() < LAST_JOB {
            std::thread::yield_now();
        }
        let waited = self.changed.wait_while(lock(&self.state), is_working);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        match std::mem::replace(&mut *state, PoolState::Idle) {
            PoolState::Done(panic) => panic,
            _ => None,
        }
    }
}

struct Helper {
    mailbox: Arc<Mailbox>,
    thread: JoinHandle<()>,
}

impl Helper {
    /// Offers `task` to an idle helper, or else to a new one, if the system has a thread to give.
    fn acquire(task: Task<'static>) -> Option<Self> {
        for helper in std::iter::from_fn(|| idle().pop()) {
            let state = lock(&helper.mailbox.state);
            if matches!(*state, PoolState::Idle) {
                helper.mailbox.set(state, PoolState::Offered(task));
                return Some(helper);
            }
            drop(state);
            // It has timed out. Once forgotten, it could outlast `stop_threads`.
            _ = helper.thread.join();
        }
        let mailbox = Arc::new(Mailbox {
            state: PoolState::Offered(task).into(),
            changed: Condvar::new(),
        });
        let own = Arc::clone(&mailbox);
        let builder = Builder::new().name("brisktok".into());
        let thread = builder.spawn(move || own.run_tasks()).ok()?;
        Some(Self { mailbox, thread })
    }
}

fn idle() -> MutexGuard<'static, Vec<Helper>> {
    #[cfg(unix)]
    fork::HANDLERS.add();
    lock(&IDLE)
}

/// Ends the helper threads that no call is using, and waits until they are gone.
///
/// A library that holds brisktok calls this before it is unloaded. Later calls start new helpers.
pub fn stop_threads() {
    end_all(&mut idle());
}

fn end_all(helpers: &mut Vec<Helper>) {
    for Helper { mailbox, .. } in helpers.iter() {
        mailbox.set(lock(&mailbox.state), PoolState::Ended);
    }
    for helper in helpers.drain(..) {
        _ = helper.thread.join();
    }
}

/// Sets aside up to `wanted` of the `most` helpers that the process may have, and counts them.
fn reserve(wanted: usize, most: usize) -> usize {
    let spare = |busy: usize| wanted.min(most.saturating_sub(busy));
    let add = |busy| Some(busy + spare(busy)).filter(|&total| total > busy);
    BUSY.fetch_update(Relaxed, Relaxed, add).map_or(0, spare)
}

/// Runs `own` on this thread, and offers `task` to `wanted` others meanwhile, if that keeps the
/// process within `most`. Those that haven't begun it when `own` ends never do. A panic in any of
/// them is passed on.
pub fn with_helpers(wanted: usize, most: usize, task: Task<'_>, own: impl FnOnce()) {
    let count = reserve(wanted, most);
    // SAFETY: only the lifetime changes. The task goes to no mailboxes but those of `helpers`, and each
    // is recalled before this function returns or unwinds, since nothing else in it panics. A
    // recalled mailbox doesn't hold the task, and its helper isn't running it.
    let task = unsafe { std::mem::transmute::<Task<'_>, Task<'static>>(task) };
    let mut helpers = Vec::with_capacity(count);
    let own_panic = catch_unwind(AssertUnwindSafe(|| {
        helpers.extend((0..count).map_while(|_| Helper::acquire(task)));
        own();
    }));
    let panics = Vec::from_iter(helpers.iter().filter_map(|helper| helper.mailbox.recall()));
    if count > 0 {
        idle().append(&mut helpers);
        // A fork in between has set it to zero.
        let _ = BUSY.fetch_update(Relaxed, Relaxed, |busy| Some(busy.saturating_sub(count)));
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

    pub static HANDLERS: Handlers = Handlers::new(before, after).in_child(in_child);

    thread_local!(static HELD: Cell<Option<MutexGuard<'static, Vec<Helper>>>> = const { Cell::new(None) });

    extern "C" fn before() {
        let _ = HELD.try_with(|held| {
            let mut idle = held.take().unwrap_or_else(|| lock(&IDLE));
            end_all(&mut idle);
            held.set(Some(idle));
        });
    }

    /// The calls that held helpers are gone.
    extern "C" fn in_child() {
        BUSY.store(0, Relaxed);
        after();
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
        let calls = |mut random: fastrand::Rng| {
            let counters: Vec<[AtomicUsize; 2]> = (0..300).map(|_| Default::default()).collect();
            let seen = Vec::from_iter(counters.iter().map(|[begun, ended]| {
                let [own, other] = [100, 900].map(|most| Duration::from_micros(random.u64(..most)));
                let task = || {
                    begun.fetch_add(1, SeqCst);
                    sleep(other);
                    ended.fetch_add(1, SeqCst);
                };
                with_helpers(random.usize(..4), usize::MAX, &task, || sleep(own));
                ended.load(SeqCst)
            }));
            sleep(IDLE_TIMEOUT / 4);
            assert!(seen.iter().any(|&count| count > 0));
            assert!(
                counters
                    .iter()
                    .map(|[begun, _]| begun.load(SeqCst))
                    .eq(seen)
            );
        };
        scope(|scope| {
            crate::testing::seeds(3)
                .take(3)
                .for_each(|random| _ = scope.spawn(move || calls(random)))
        });
    }

    #[test]
    fn every_call_gets_its_helpers_whether_old_ones_are_idle_busy_or_gone() {
        for pause in [
            Duration::ZERO,
            Duration::ZERO,
            IDLE_TIMEOUT,
            2 * IDLE_TIMEOUT,
        ] {
            sleep(pause);
            let all = Barrier::new(9);
            let meet = || _ = all.wait();
            let inner = || with_helpers(2, usize::MAX, &meet, meet);
            with_helpers(2, usize::MAX, &inner, inner);
        }
    }

    #[test]
    fn a_panic_reaches_the_caller_once_all_have_stopped() {
        for helper_panics in [true, false, true] {
            let both = Barrier::new(2);
            let ended = AtomicUsize::new(0);
            let run = |panics: bool| {
                both.wait();
                if panics {
                    resume_unwind(Box::new(7));
                }
                sleep(4 * LAST_JOB);
                ended.fetch_add(1, SeqCst);
            };
            let call = || {
                with_helpers(1, usize::MAX, &|| run(helper_panics), || {
                    run(!helper_panics)
                })
            };
            assert_eq!(catch_unwind(call).unwrap_err().downcast_ref(), Some(&7));
            assert_eq!(ended.into_inner(), 1);
        }
    }
}
