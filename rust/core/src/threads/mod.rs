//! The thread count, and the one way that work is shared between threads.
//!
//! The caller works too, and a call with only one job uses no helper.

mod pool;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::Result;
pub use pool::stop_threads;

/// Bytes of text in one job: enough to make handing it over cheap, and few enough to balance well.
pub const JOB_BYTES: usize = 32 << 10;

/// How far each thread may run ahead of a slow job, which bounds the results held in memory.
const JOBS_AHEAD: usize = 48;

/// Polled on the calling thread between jobs. An error stops the work and is passed on.
pub type Interrupt<'a> = Option<&'a (dyn Fn() -> Result<()> + Sync)>;

static SETTING: AtomicUsize = AtomicUsize::new(0);

/// Sets the most threads that one call may use. All calls together share one fewer helpers.
/// Zero restores the default.
pub fn set_num_threads(count: usize) {
    SETTING.store(count, Relaxed);
}

/// The most threads that one call may use: the setting, else one if `TOKENIZERS_PARALLELISM` is
/// off, else the CPUs that this process may run on.
pub fn num_threads() -> usize {
    allowed_threads(count_cpus)
}

fn allowed_threads(cpus: fn() -> usize) -> usize {
    const OFF: [&str; 7] = ["", "0", "f", "false", "n", "no", "off"];
    let is_off = |value: String| OFF.iter().any(|off| value.eq_ignore_ascii_case(off));
    match SETTING.load(Relaxed) {
        0 if std::env::var("TOKENIZERS_PARALLELISM").is_ok_and(is_off) => 1,
        0 => cpus(),
        count => count,
    }
}

thread_local!(static CPUS: Cell<Option<(usize, Instant)>> = const { Cell::new(None) });

fn count_cpus() -> usize {
    let count = std::thread::available_parallelism().map_or(1, usize::from);
    CPUS.set(Some((count, Instant::now())));
    count
}

/// Counting reads several files on Linux, which takes as long as encoding most of a job.
fn cpus_lately() -> usize {
    match CPUS.get() {
        Some((count, counted)) if counted.elapsed() < Duration::from_secs(1) => count,
        _ => count_cpus(),
    }
}

thread_local!(static IS_SHARING: Cell<bool> = const { Cell::new(false) });

thread_local!(static IS_HELPER: Cell<bool> = const { Cell::new(false) });

/// Polls `interrupt`, unless this thread is one of the pool's.
pub(crate) fn poll(interrupt: Interrupt<'_>) -> Result<()> {
    let interrupt = interrupt.filter(|_| !IS_HELPER.get());
    interrupt.map_or(Ok(()), |check| check())
}

/// How many threads are worth using for `jobs` jobs. Work that is already shared gets no more.
pub fn threads_for(jobs: usize) -> usize {
    if jobs < 2 || IS_SHARING.get() {
        1
    } else {
        allowed_threads(cpus_lately).min(jobs)
    }
}

/// Groups consecutive rows, given their sizes, into jobs of about [`JOB_BYTES`].
pub fn group_rows(sizes: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    const ROW_OVERHEAD: usize = 32;
    let mut jobs: Vec<Range<usize>> = Vec::new();
    let mut filled = JOB_BYTES;
    for (row, size) in sizes.enumerate() {
        match jobs.last_mut() {
            Some(job) if filled < JOB_BYTES => job.end = row + 1,
            _ => {
                jobs.push(row..row + 1);
                filled = 0;
            }
        }
        filled += size + ROW_OVERHEAD;
    }
    jobs
}

/// Results waiting for their turn.
struct Results<T, C> {
    next: usize,
    waiting: BTreeMap<usize, Result<T>>,
    /// Taken out by the thread that is collecting, so that the others needn't wait for it.
    collect: Option<C>,
    outcome: Result<()>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls a function when it is dropped, even by a panic.
pub(crate) struct OnExit<F: Fn()>(pub F);

impl<F: Fn()> Drop for OnExit<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

/// Runs `work` on the jobs `0..jobs`, on the caller's thread and others, and hands the results
/// to `collect` in order. The error returned is that of the earliest job that failed.
pub fn run_in_order<T: Send>(
    jobs: usize,
    interrupt: Interrupt<'_>,
    work: impl Fn(usize) -> Result<T> + Sync,
    collect: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let threads = threads_for(jobs);
    let most_waiting = JOBS_AHEAD * threads;
    let queue = Mutex::new(Results {
        next: 0,
        waiting: BTreeMap::new(),
        collect: Some(collect),
        outcome: Ok(()),
    });
    let progress = Condvar::new();
    let taken = AtomicUsize::new(0);
    let stopped = AtomicBool::new(false);
    let worker = || {
        let was_sharing = IS_SHARING.replace(threads > 1 || IS_SHARING.get());
        let _guard = OnExit(|| {
            IS_SHARING.set(was_sharing);
            // Even a panic mustn't leave the others waiting.
            if std::thread::panicking() {
                stopped.store(true, Relaxed);
                drop(lock(&queue));
                progress.notify_all();
            }
        });
        // A job that is taken is always run, since a later one may wait for it.
        while !stopped.load(Relaxed) {
            let job = taken.fetch_add(1, Relaxed);
            if job >= jobs {
                return;
            }
            let result = work(job).and_then(|result| poll(interrupt).map(|()| result));
            let mut guard = lock(&queue);
            guard.waiting.insert(job, result);
            if let Some(mut collect) = guard.collect.take() {
                while guard.outcome.is_ok()
                    && let next = guard.next
                    && let Some(result) = guard.waiting.remove(&next)
                {
                    let was_crowded = guard.waiting.len() + 1 >= most_waiting;
                    drop(guard);
                    let outcome = result.and_then(&mut collect);
                    guard = lock(&queue);
                    stopped.fetch_or(outcome.is_err(), Relaxed);
                    if was_crowded || outcome.is_err() {
                        progress.notify_all();
                    }
                    guard.next += 1;
                    guard.outcome = outcome;
                }
                guard.collect = Some(collect);
            }
            drop(progress.wait_while(guard, |queue| {
                queue.waiting.len() >= most_waiting && !stopped.load(Relaxed)
            }));
        }
    };
    let help = || {
        IS_HELPER.set(true);
        worker();
    };
    let most = match threads {
        1 => 0,
        _ => allowed_threads(cpus_lately) - 1,
    };
    pool::with_helpers(threads - 1, most, &help, worker);
    std::mem::replace(&mut lock(&queue).outcome, Ok(()))
}

/// Maps each row on threads. `size` measures a row's work in bytes of text. Errors name the row.
pub fn map_rows<R: Sync, T: Send>(
    rows: &[R],
    size: impl Fn(&R) -> usize,
    interrupt: Interrupt<'_>,
    work: impl Fn(&R) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let jobs = group_rows(rows.iter().map(size));
    let mut results = Vec::with_capacity(rows.len());
    let run_row = |row: usize| work(&rows[row]).map_err(|error| error.in_row(row));
    let run = |job: usize| -> Result<Vec<T>> { jobs[job].clone().map(run_row).collect() };
    run_in_order(jobs.len(), interrupt, run, |part| {
        results.extend(part);
        Ok(())
    })?;
    Ok(results)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::Error;

    #[test]
    fn results_come_in_order_up_to_the_first_error() {
        let mut random = crate::testing::seeded();
        for _ in 0..crate::testing::scaled(60) {
            let [slow_work, slow_collect, failing] =
                [400, 400, 800].map(|most| random.usize(..most));
            // A pause lets the other threads run as far ahead as they may.
            let pause = |now: bool| std::thread::sleep(Duration::from_millis(u64::from(now) * 3));
            let work = |job: usize| {
                pause(job == slow_work);
                if job < failing {
                    Ok(job)
                } else {
                    Err(Error::invalid(job.to_string()))
                }
            };
            let mut collected = Vec::new();
            let outcome = run_in_order(400, None, work, |job| {
                pause(job == slow_collect);
                collected.push(job);
                Ok(())
            });
            assert!(collected.into_iter().eq(0..failing.min(400)));
            let expected = (failing < 400).then(|| failing.to_string());
            assert_eq!(outcome.err().map(|error| error.to_string()), expected);
        }
    }
}
