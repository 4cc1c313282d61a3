/** These are the fields of the API's objects that Muster reads. The client's own types describe them only after its serializer. */
export interface ApiObject {
  metadata: {
    name: string;
    resourceVersion?: string;
    labels?: Record<string, string>;
    deletionTimestamp?: string;
    deletionGracePeriodSeconds?: number;
  };
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
}

export interface Job extends ApiObject {
  spec?: { suspend?: boolean; activeDeadlineSeconds?: number };
  status?: { startTime?: string; conditions?: Condition[] };
}

export interface ContainerStatus {
  name: string;
  state?: {
    running?: object;
    waiting?: { reason?: string; message?: string };
    terminated?: { exitCode: number; reason?: string; message?: string };
  };
}

export interface Container {
  name: string;
  image?: string;
  resources?: { limits?: Record<string, string> };
}

export interface Pod extends ApiObject {
  spec?: { nodeName?: string; containers: Container[]; initContainers?: Container[] };
  status?: {
    phase?: string;
    reason?: string;
    message?: string;
    conditions?: Condition[];
    containerStatuses?: ContainerStatus[];
    initContainerStatuses?: ContainerStatus[];
  };
}

export interface ClusterEvent extends ApiObject {
  involvedObject: { kind?: string; name?: string };
  type?: string;
  reason?: string;
  message?: string;
  lastTimestamp?: string | null;
}
