# Values at or past the edge of what is valid. Keys are as in usual.yaml; `a*64` stands for 64 letters.
any type: [null, null, 7, "7", true, "true", 1.5, [a], {a: b}]
any string: ["", "", "", Upper, two words, under_score, dotted.name, -dash, 9lives, a/b, /abs, ../up, "*", "50%", a*63, a*64, a*254]
any integer: [0, 0, -1, 1, 101, 65536, 2147483647, 2147483648]
any number: [0, -1]
any boolean: [true, false, null]
any bytes: ["", not base64!, YQ, "YQ==\n"]
any Quantity: [0, "0", -1, "", 1GB, 1.5Gi, 0.0001, 100M, 1Ti, "1 Gi", 1e3, 1000m]
any IntOrString: [0, 0%, 100%, 101%, -1, "5", "", ten, 65536]
any Time: ["", "2024-05-01", yesterday, null]
any MicroTime: ["", "2024-05-01T10:00:00Z", null]
any key: ["", two words, a/b/c, /a, Upper.com/a, UPPER, -dash, kubernetes.io/mine, a*63, a*64, a*254]
names of objects: [Upper, under_score, dotted.name, "system:name", system-name, 9lives, dash-, two words, 50%, a*52, a*53, a*63, a*64, a*253, a*254]
keys of labels: ["", two words, a/b/c, Upper.com/a, a*63, a*64, kubernetes.io/metadata.name, pod-security.kubernetes.io/warn, pod-security.kubernetes.io/typo]
keys of resources: [gpu, example.com/gpu, hugepages-2Mi, storage, pods, CPU, two words, requests.cpu, kubernetes.io/x]
keys of data: &files ["", a/b, .., ..a, ., two words, a*253, a*254, logo.png]
keys of stringData: *files
keys of binaryData: [a.conf, a/b, ""]

port: &ports [0, 65535, 65536, -1, "80", a-very-long-port-name, HTTP, ""]
targetPort: *ports
nodePort: [0, 80, 30052, 29999, 32768, 65536]
healthCheckNodePort: [0, 80, 30080]
protocol: [tcp, HTTP, ""]
ip: &ips [10.0.0.256, 010.0.0.1, 127.0.0.1, 0.0.0.0, 169.254.0.1, 224.0.0.1, "::ffff:10.0.0.1", "FD00::1", 10.0.0.0/8, example.com]
addresses: *ips
externalIPs: *ips
nameservers: *ips
loadBalancerIP: *ips
clusterIP: &cluster-ips ["", none, 10.0.0.1, 127.96.0.52, "fd00::1", 127.96.0.256]
clusterIPs: *cluster-ips
cidr: &ranges [10.0.0.1, 10.0.0.1/8, 10.0.0.0/33, 010.0.0.0/8, 0.0.0.0/0, " 10.0.0.0/8", "fd00::1/64", 10.0.0.0/8]
except: *ranges
loadBalancerSourceRanges: *ranges
podCIDRs: *ranges
cidrs: *ranges
host: &hosts ["*.example.com", "*", "a.*.com", 10.0.0.1, "example.com:80", Example.com, example.com.]
hosts: *hosts
externalName: *hosts
HTTPIngressPath.path: ["", api, //a, /a/../b, /a/., /a%2fb, "/a(/|$)(.*)"]
timeoutSeconds: [0, 30, 31, 86400, 86401]
url: ["", "http://127.0.0.1:1", "https://", "https://me@127.0.0.1:1", "https://127.0.0.1:1?a=b", "https://127.0.0.1:1#a", 127.0.0.1]
ServiceReference.path: ["", validate, //, /a//b, /Upper, /a_b]
resources: ["*/*", "*/status", pods/*, ""]
nonResourceURLs: [healthz, /a*, /a/*/b, /a//b, "/a b"]
admissionReviewVersions: [v2, V1]
sideEffects: [Some, Unknown]
expression: ["", " ", "1 +", "'text'"]
accessModes: [ReadWriteOncePod, RWO]
schedule: ["* * * *", "61 * * * *", "TZ=UTC 0 0 * * *", "@every 1h", "0 0 * * MON-FRI"]
timeZone: [Local, Mars/Base, utc]
image: ["", " app:1", "App:1"]
mode: &modes [512, 644, -1, 0]
defaultMode: *modes
expirationSeconds: [599, 4294967297]
fieldPath: [metadata.labels, spec.nodeName, metadata.uid, "metadata.annotations['a b']", status.phase]
PriorityClass.value: [1000000000, 1000000001, 0]
stabilizationWindowSeconds: [3600, 3601]
periodSeconds: [0, 1800, 1801]
matchingPrecedence: [0, 1, 10000, 10001]
Secret.type: [kubernetes.io/dockerconfigjson, kubernetes.io/dockercfg, kubernetes.io/ssh-auth, kubernetes.io/service-account-token, ""]
finalizers: [keep, kubernetes, orphan, foregroundDeletion]
signerName: [signer, example/signer, kubernetes.io/legacy-unknown, example.com/a/b]
