let isClaimed = false;

/** Says that this process is our command, and not a program that uses us as a library. */
export function claimProcess(): void {
  isClaimed = true;
}

/** Whether we may change what belongs to the whole process, such as V8's flags. */
export function ownsProcess(): boolean {
  return isClaimed;
}
