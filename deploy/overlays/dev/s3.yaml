apiVersion: apps/v1
kind: StatefulSet
metadata: {name: s3}
spec:
  serviceName: s3
  selector: {matchLabels: {app: s3}}
  template:
    metadata: {labels: {app: s3}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: s3
          image: chrislusf/seaweedfs:4.18
          command: [weed, server, -s3, -dir=/data, -ip=127.0.0.1, -ip.bind=127.0.0.1, -s3.ip.bind=0.0.0.0, -s3.port.iceberg=0, -master.telemetry=false, -master.volumeSizeLimitMB=1000, -volume.max=0]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          envFrom: [{secretRef: {name: urbanloom-store}}]
          resources: {limits: {memory: 1Gi}}
          # Ready once the bucket is there.
          readinessProbe:
            exec: {command: [sh, -c, "echo s3.bucket.create -name urbanloom | weed shell; echo s3.bucket.list | weed shell | grep urbanloom"]}
            timeoutSeconds: 10
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: s3}
spec:
  selector: {app: s3}
  ports: [{name: s3, port: 8333}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-s3}
spec:
  podSelector: {matchLabels: {role: service}}
  policyTypes: [Egress]
  egress:
    - to: [{podSelector: {matchLabels: {app: s3}}}]
      ports: [{port: 8333}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: s3}
spec:
  podSelector: {matchLabels: {app: s3}}
  ingress:
    - from: [{podSelector: {matchLabels: {role: service}}}]
      ports: [{port: 8333}]
