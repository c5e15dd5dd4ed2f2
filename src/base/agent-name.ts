/** The agents that a user means by `name`: the one with that id or number, or else all with that label. */
export function agentsNamed<Agent>(
  name: string,
  agents: Agent[],
  refOf: (agent: Agent) => { agentId: string | null; label: string },
): Agent[] {
  const id = `agent_${name.replace(/^agent_/i, "")}`;
  const byId = agents.filter((agent) => refOf(agent).agentId === id);
  return byId.length ? byId : agents.filter((agent) => refOf(agent).label === name);
}
