apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  replicas: 2
  minReadySeconds: 10  # Clients reconnect to one replica before the next one goes.
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      initContainers:
        # Numba reads compiled kernels only from a folder that it can write to.
        - name: kernels
          imagePullPolicy: IfNotPresent
          command: [cp, -r, /app/kernels, /tmp/]
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: scratch, mountPath: /tmp}]
      containers:
        - name: server
          imagePullPolicy: IfNotPresent
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          envFrom:
            - configMapRef: {name: urbanloom}
            - secretRef: {name: urbanloom-store}
          env:
            - name: URBANLOOM_NATS_PASSWORD
              valueFrom: {secretKeyRef: {name: urbanloom-nats, key: SERVICE_PASSWORD}}
          resources: {requests: {ephemeral-storage: 10Gi}}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9090}
          startupProbe: {grpc: {port: 50052}, periodSeconds: 2, failureThreshold: 90}
          readinessProbe: {grpc: {port: 50052}, periodSeconds: 5, timeoutSeconds: 3}
          livenessProbe: {grpc: {port: 50052, service: alive}, periodSeconds: 20, timeoutSeconds: 10}
          # Time for clients to be sent elsewhere. SIGTERM then hands the jobs back.
          lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
            - {name: tls, mountPath: /secrets/tls, readOnly: true}
            - {name: tokens, mountPath: /secrets/tokens, readOnly: true}
            - {name: nats-ca, mountPath: /secrets/nats, readOnly: true}
      volumes:
        # Room for the largest upload, 50 GiB, for the 50 GiB that it may unpack to, and for results.
        - {name: scratch, emptyDir: {sizeLimit: 120Gi}}
        - {name: tls, secret: {secretName: urbanloom-tls}}
        - {name: tokens, secret: {secretName: urbanloom-tokens}}
        - {name: nats-ca, secret: {secretName: urbanloom-nats-tls, items: [{key: ca.crt, path: ca.crt}]}}
