/** One tuple per sub-task: the agent's duration in seconds, then the 1-based positions of its dependencies. */
export type WorkloadPlan = [seconds: number, ...dependencies: number[]][];

export interface Workload {
  name: string;
  /** One plan per ticket. */
  plans: WorkloadPlan[];
  /** Both ratios are relative to the lower bound. */
  maxRatio?: number;
  targetRatio?: number;
}

export const PLANNING_SECONDS = 1;

const PARALLEL_TASK_POSITIONS = [2, 3, 4, 5, 6, 7];
export const WIDE_PLAN: WorkloadPlan = [
  [3],
  ...PARALLEL_TASK_POSITIONS.map((): WorkloadPlan[number] => [3, 1]),
  [3, ...PARALLEL_TASK_POSITIONS],
];

/** Returns a deterministic generator of numbers in [0, 1). */
export function createRandomGenerator(seed: number): () => number {
  let state = seed * 7919;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** A random dependency graph, to detect overfitting to the fixed workloads. */
function createRandomPlan(seed: number): WorkloadPlan {
  const random = createRandomGenerator(seed);
  return Array.from({ length: 12 }, (_, index) => {
    const dependencies = Array.from({ length: index }, (_, earlierIndex) => earlierIndex + 1).filter(
      () => random() < 0.2,
    );
    return [Math.round(5 + random() * 20) / 10, ...dependencies];
  });
}

export function createWorkloads(seed: number): Workload[] {
  return [
    { name: 'chain', plans: [[[0], [0, 1], [0, 2], [0, 3], [0, 4]]], maxRatio: 1.9, targetRatio: 1.25 },
    { name: 'wide', plans: [WIDE_PLAN], maxRatio: 1.09, targetRatio: 1.03 },
    { name: 'uneven', plans: [[[6], [2], [2, 2], [2, 3], [1, 1, 4]]], maxRatio: 1.1, targetRatio: 1.04 },
    { name: 'backlog', plans: Array(8).fill([[2], [2], [2, 1, 2]]), maxRatio: 1.35, targetRatio: 1.13 },
    { name: `random ${seed}`, plans: [createRandomPlan(seed)] },
    { name: `random ${seed + 1}-${seed + 3}`, plans: [1, 2, 3].map((offset) => createRandomPlan(seed + offset)) },
  ];
}

/** Returns the duration of the critical path through `plans` in seconds, counting only agent time. */
export function computeLowerBound(plans: WorkloadPlan[]): number {
  const endTimes = plans.flatMap((plan) => {
    const finishTimes: number[] = [];
    for (const [seconds, ...dependencies] of plan)
      finishTimes.push(seconds + Math.max(0, ...dependencies.map((position) => finishTimes[position - 1] ?? 0)));
    return finishTimes;
  });
  return PLANNING_SECONDS + Math.max(...endTimes);
}
