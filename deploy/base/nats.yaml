apiVersion: apps/v1
kind: StatefulSet
metadata: {name: nats}
spec:
  replicas: 3
  serviceName: nats
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: nats}}
  template:
    metadata: {labels: {app: nats}}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: nats}}}
      containers:
        - name: nats
          image: nats:2.15.1-alpine
          args: [--config, /config/nats.conf]
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          envFrom: [{secretRef: {name: urbanloom-nats}}]
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            # NATS parses a variable as it parses its file, where a comma or a digit has a meaning.
            - {name: QUOTED_SERVICE_PASSWORD, value: "'$(SERVICE_PASSWORD)'"}
            - {name: QUOTED_SUBSCRIBER_PASSWORD, value: "'$(SUBSCRIBER_PASSWORD)'"}
            - {name: QUOTED_SENSOR_PASSWORD, value: "'$(SENSOR_PASSWORD)'"}
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 2Gi}
          readinessProbe: {httpGet: {path: /healthz, port: 8222}}
          livenessProbe: {httpGet: {path: "/healthz?js-enabled-only=true", port: 8222}, initialDelaySeconds: 60}
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: data, mountPath: /data}
            - {name: tls, mountPath: /secrets/nats, readOnly: true}
      volumes:
        - {name: config, configMap: {name: nats}}
        - {name: tls, secret: {secretName: urbanloom-nats-tls}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: nats}
spec:
  clusterIP: None
  publishNotReadyAddresses: true  # The nodes must find each other before any is ready.
  selector: {app: nats}
  ports:
    - {name: client, port: 4222}
    - {name: cluster, port: 6222}
    - {name: monitor, port: 8222}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: nats}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: nats}}
