# Runs qbench once, beside a database. See install.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: qbench
spec:
  # A run that fails is a result, and must not be tried until it passes.
  backoffLimit: 0
  activeDeadlineSeconds: 1800
  template:
    spec:
      restartPolicy: Never
      # On SIGTERM qbench drops its tables.
      terminationGracePeriodSeconds: 120
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: qbench
          image: qbench:dev # The name under which you pushed it.
          args: [run, steady, --engine, "go,quartz"]
          env:
            - name: QBENCH_DB
              valueFrom:
                secretKeyRef: {name: qbench-db, key: QBENCH_DB}
          # No CPU limit: throttling would be measured as lateness.
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: results, mountPath: /results}
            - {name: tmp, mountPath: /tmp}
      volumes:
        # To keep the reports, make this a persistentVolumeClaim.
        - {name: results, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
