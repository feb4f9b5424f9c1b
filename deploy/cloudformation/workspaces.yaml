AWSTemplateFormatVersion: "2010-09-09"
Description: Managed Prometheus and Managed Grafana for fleetlens. Sign-in needs IAM Identity Center.

Parameters:
  WriterRoles:
    Type: CommaDelimitedList
    Default: ""
    Description: Names of the IAM roles that send samples, such as those of the head node and the compute nodes.
  ReaderRoles:
    Type: CommaDelimitedList
    Default: ""
    Description: Names of the IAM roles that run 'fleetlens server --prometheus' on the workspace.
  GrafanaVersion:
    Type: String
    Default: ""
    AllowedPattern: ^([0-9]+\.[0-9]+)?$
    Description: Like 10.4. Empty for AWS's default.

Conditions:
  HasWriters: !Not [!Equals [!Join ["", !Ref WriterRoles], ""]]
  HasReaders: !Not [!Equals [!Join ["", !Ref ReaderRoles], ""]]
  HasGrafanaVersion: !Not [!Equals [!Ref GrafanaVersion, ""]]

Resources:
  Prometheus:
    Type: AWS::APS::Workspace
    # The samples outlive the stack.
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Alias: !Ref AWS::StackName

  WritePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Send samples to the workspace of fleetlens
      Roles: !If [HasWriters, !Ref WriterRoles, !Ref AWS::NoValue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: aps:RemoteWrite
            Resource: !GetAtt Prometheus.Arn

  QueryPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Query the workspace of fleetlens
      Roles: !If [HasReaders, !Ref ReaderRoles, !Ref AWS::NoValue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: aps:QueryMetrics
            Resource: !GetAtt Prometheus.Arn

  GrafanaRole:
    Type: AWS::IAM::Role
    Properties:
      Description: What Managed Grafana reads for fleetlens
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: grafana.amazonaws.com
            Action: sts:AssumeRole
            Condition:
              StringEquals:
                aws:SourceAccount: !Ref AWS::AccountId
              # The workspace's own ARN is not known until it has its role.
              ArnLike:
                aws:SourceArn: !Sub arn:${AWS::Partition}:grafana:${AWS::Region}:${AWS::AccountId}:/workspaces/*
      Policies:
        - PolicyName: read-metrics
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: Prometheus
                Effect: Allow
                Action:
                  - aps:GetLabels
                  - aps:GetMetricMetadata
                  - aps:GetSeries
                  - aps:QueryMetrics
                Resource: !GetAtt Prometheus.Arn
              # These take no resource. Grafana's CloudWatch data source lists the regions to offer them.
              - Sid: CloudWatch
                Effect: Allow
                Action:
                  - cloudwatch:GetMetricData
                  - cloudwatch:ListMetrics
                  - ec2:DescribeRegions
                Resource: "*"

  Grafana:
    Type: AWS::Grafana::Workspace
    Properties:
      Name: !Ref AWS::StackName
      AccountAccessType: CURRENT_ACCOUNT
      AuthenticationProviders: [AWS_SSO]
      PermissionType: CUSTOMER_MANAGED
      RoleArn: !GetAtt GrafanaRole.Arn
      GrafanaVersion: !If [HasGrafanaVersion, !Ref GrafanaVersion, !Ref AWS::NoValue]
      PluginAdminEnabled: true

  Rules:
    Type: AWS::APS::RuleGroupsNamespace
    Properties:
      Name: fleetlens
      Workspace: !GetAtt Prometheus.Arn
      Data: |
        groups: []  # 'fleetlens generate cloudformation' puts the rules here.

Outputs:
  PrometheusUrl:
    Description: For --prometheus, of 'fleetlens grafana push' and 'fleetlens server'
    Value: !GetAtt Prometheus.PrometheusEndpoint
  RemoteWriteUrl:
    Description: For remote_write in the config of fleetlens
    Value: !Sub ${Prometheus.PrometheusEndpoint}api/v1/remote_write
  GrafanaUrl:
    Description: Where people sign in, and the URL of 'fleetlens grafana push'
    Value: !Sub https://${Grafana.Endpoint}
  GrafanaWorkspaceId:
    Description: For --workspace-id of 'aws grafana', to add users and to make a token
    Value: !Ref Grafana
  WritePolicyArn:
    Description: To attach to further roles that send samples
    Value: !Ref WritePolicy
  QueryPolicyArn:
    Description: To attach to further roles that query
    Value: !Ref QueryPolicy
  PushCommand:
    Description: Creates the data source and the dashboards, with a token in GRAFANA_TOKEN
    Value: !Sub fleetlens grafana push https://${Grafana.Endpoint} --prometheus ${Prometheus.PrometheusEndpoint}
