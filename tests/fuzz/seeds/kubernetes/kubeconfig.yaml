current-context: lab
contexts:
- {name: lab, context: {cluster: c, user: u}}
clusters:
- name: c
  cluster: {server: "https://127.0.0.1:9/", certificate-authority-data: LS0tLS1CRUdJTg==, insecure-skip-tls-verify: no}
users:
- name: u
  user:
    client-certificate: a.pem
    client-key: a.pem
    tokenFile: token
    exec:
      apiVersion: v1
      command: bin/aws
      args: [eks, get-token]
      env: [{name: A, value: b}]
