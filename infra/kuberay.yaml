# A Ray cluster on Kubernetes, for the KubeRay operator 1.6 or later: a CPU head, and GPU workers that scale from zero.
# Put the image that you built from the Dockerfile in both places. See docs/cloud.md.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: semnmt
spec:
  rayVersion: "2.61.0"
  # The operator keeps a random token in a Secret, and sets RAY_AUTH_TOKEN in every container.
  authOptions: {mode: token}
  enableInTreeAutoscaling: true
  autoscalerOptions: {version: v2, idleTimeoutSeconds: 300}
  headGroupSpec:
    serviceType: ClusterIP
    rayStartParams:
      num-cpus: "0"  # keeps trials off it
      disable-usage-stats: "true"
    template:
      spec:
        restartPolicy: Never
        securityContext: &user {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
        containers:
          - name: ray-head
            image: registry.example/semnmt:0.1.0
            resources:
              requests: {cpu: "2", memory: 12Gi}
              limits: {cpu: "4", memory: 12Gi}
            volumeMounts: [{name: work, mountPath: /work}]
        volumes:
          - name: work
            persistentVolumeClaim: {claimName: semnmt-work}
  workerGroupSpecs:
    - groupName: gpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 4
      rayStartParams: {}
      template:
        spec:
          restartPolicy: Never
          securityContext: *user
          # To choose spot machines, add the nodeSelector and tolerations of your provider's spot pool.
          tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
          containers:
            - name: ray-worker
              image: registry.example/semnmt:0.1.0
              resources:
                requests: {cpu: "3", memory: 12Gi, nvidia.com/gpu: 1}
                limits: {cpu: "3", memory: 12Gi, nvidia.com/gpu: 1}
---
# Corpora and sweep folders outlive the head's pod here.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: semnmt-work
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 200Gi}
---
# Only the cluster's own pods reach its ports. `kubectl exec` does not go through them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: semnmt
spec:
  podSelector: &pods
    matchLabels: {ray.io/cluster: semnmt}
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: *pods}]
