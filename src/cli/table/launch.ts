/** How the end of a job is announced. Every command that starts a job takes these. */
export const LAUNCH_FLAGS = {
  "goal-mode": { summary: "The job belongs to the conversation's active Goal" },
  "no-notify": { summary: "Do not wake the Codex conversation when the job ends" },
  "notify-user": { summary: "Show a desktop banner when the job ends" },
  "no-notify-user": { summary: "Show no desktop banner" },
};
