# A gateway beside each replica of an agent, two provers, and one ledger in PostgreSQL.
# docs/deployment.md says how to make the secrets and the volume that this names.
apiVersion: v1
kind: ConfigMap
metadata:
  name: zkmcp
data:
  zkmcp.toml: |
    state_dir = "/var/lib/zkmcp"

    [prover]
    url = ["https://zkmcp-prover-0.zkmcp-prover:7443", "https://zkmcp-prover-1.zkmcp-prover:7443"]
    ca_file = "keys/ca.pem"

    [servers.crm]
    url = "https://crm.example.com/mcp"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
spec:
  replicas: 3
  selector:
    matchLabels: { app: agent }
  template:
    metadata:
      labels: { app: agent }
    spec:
      securityContext: { runAsNonRoot: true, fsGroup: 65532 }
      # A sidecar starts before the agent and stops after it. It takes up to 25 s to finish its calls.
      terminationGracePeriodSeconds: 60
      initContainers:
        - name: zkmcp
          image: zkmcp:0.1.1
          restartPolicy: Always
          # The kubelet's probes cannot reach loopback. No Service leads here, and each call needs a token.
          args: [serve, --listen, "0.0.0.0:8740"]
          env:
            - name: ZKMCP_LEDGER_URL
              valueFrom:
                secretKeyRef: { name: zkmcp-ledger, key: url }
          startupProbe:
            httpGet: { path: /readyz, port: 8740 }
            timeoutSeconds: 5
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: 8740 }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
          securityContext: { readOnlyRootFilesystem: true, allowPrivilegeEscalation: false }
          volumeMounts:
            - { name: directory, mountPath: /etc/zkmcp, readOnly: true }
            - { name: keys, mountPath: /etc/zkmcp/keys, readOnly: true }
            - { name: normalizers, mountPath: /etc/zkmcp/normalizers, readOnly: true }
            - { name: state, mountPath: /var/lib/zkmcp }
      containers:
        - name: agent
          image: your-agent:1
          env:
            - { name: MCP_URL, value: "http://127.0.0.1:8740/mcp/crm" }
            - name: MCP_TOKEN
              valueFrom:
                secretKeyRef: { name: zkmcp-agent, key: token }
      volumes:
        - name: directory
          projected:
            sources:
              - configMap: { name: zkmcp }
              - secret: { name: zkmcp-card }
        - name: keys
          secret: { secretName: zkmcp-keys, defaultMode: 288 } # 0440
        - name: normalizers
          secret: { secretName: zkmcp-normalizers, defaultMode: 288 }
        - name: state
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: zkmcp-prover
spec:
  clusterIP: None
  selector: { app: zkmcp-prover }
  ports:
    - { name: grpc, port: 7443 }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: zkmcp-prover
data:
  zkmcp.toml: |
    state_dir = "/var/lib/zkmcp"

    [prover]
    token_file = "/etc/token/prover.token"
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: zkmcp-prover
spec:
  serviceName: zkmcp-prover
  replicas: 2
  selector:
    matchLabels: { app: zkmcp-prover }
  template:
    metadata:
      labels: { app: zkmcp-prover }
    spec:
      securityContext: { runAsNonRoot: true, fsGroup: 65532 }
      containers:
        - name: prover
          image: zkmcp:0.1.1
          args: [prover, --listen, "0.0.0.0:7443", --tls-cert, /etc/tls/tls.crt, --tls-key, /etc/tls/tls.key]
          # The kubelet's gRPC probe speaks no TLS.
          readinessProbe:
            tcpSocket: { port: 7443 }
          resources:
            requests: { cpu: "2", memory: 256Mi }
          securityContext: { readOnlyRootFilesystem: true, allowPrivilegeEscalation: false }
          volumeMounts:
            - { name: directory, mountPath: /etc/zkmcp, readOnly: true }
            - { name: cards, mountPath: /etc/zkmcp/cards, readOnly: true }
            - { name: rules, mountPath: /etc/zkmcp/private, readOnly: true }
            - { name: proving-key, mountPath: /etc/zkmcp/keys, readOnly: true }
            - { name: token, mountPath: /etc/token, readOnly: true }
            - { name: tls, mountPath: /etc/tls, readOnly: true }
            - { name: tables, mountPath: /var/lib/zkmcp }
      volumes:
        - name: directory
          projected:
            sources:
              - configMap: { name: zkmcp-prover }
              - secret: { name: zkmcp-card }
        - name: cards
          secret: { secretName: zkmcp-cards }
        # The kubelet gives a Secret's files to the fsGroup, but leaves those of a read-only claim as they are.
        # So all that is secret is in a Secret.
        - name: rules
          secret: { secretName: zkmcp-rules, defaultMode: 288 }
        - name: token
          secret:
            secretName: zkmcp-keys
            items: [{ key: prover.token, path: prover.token }]
            defaultMode: 288
        - name: tls
          secret: { secretName: zkmcp-prover-tls, defaultMode: 288 }
        # The proving key is too large for a Secret. It tells nothing of the policy, and must have mode 444 there.
        - name: proving-key
          persistentVolumeClaim: { claimName: zkmcp-proving-key, readOnly: true }
        - name: tables
          emptyDir: {}
