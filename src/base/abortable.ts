/** Settles as `work` does, unless a signal aborts first: then it rejects with that reason, and `work` goes on unheard. */
export function abortable<T>(work: Promise<T>, ...signals: AbortSignal[]): Promise<T> {
  return new Promise((resolve, reject) => {
    const release = (): void => signals.forEach((signal) => signal.removeEventListener("abort", check));
    const check = (): void => {
      const aborted = signals.find((signal) => signal.aborted);
      if (!aborted) return;
      release();
      reject(aborted.reason);
    };
    for (const signal of signals) signal.addEventListener("abort", check);
    check();
    work.then(resolve, reject).finally(release);
  });
}
