apiVersion: apps/v1
kind: Deployment
metadata:
  name: impact
  labels: {role: service}
spec:
  selector: {matchLabels: {app: impact}}
  template:
    metadata: {labels: {app: impact, role: service}}
    spec:
      initContainers:
        - {name: kernels, image: urbanloom-impact}
      containers:
        - name: server
          image: urbanloom-impact
          args: [serve, impact, --listen, "0.0.0.0:50051"]
          env:
            - {name: URBANLOOM_JOB_MEMORY_MB, value: "1700"}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
---
apiVersion: v1
kind: Service
metadata: {name: impact}
spec:
  selector: {app: impact}
  ports: [{name: grpc, port: 50051}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: impact}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: impact}}
