AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Citewell, research over a team's documents as an API.

Parameters:
  ClusterName:
    Type: String
    Default: citewell
    Description: The name in /info and in webhook events.
  AlarmEmail:
    Type: String
    Default: ""
    Description: Where alarms are sent. Without it, subscribe to the AlarmTopic output yourself.
  RequestsPerSecond:
    Type: Number
    Default: 100
    MinValue: 1
    Description: The steady rate that API Gateway admits on each route.
  RequestBurst:
    Type: Number
    Default: 200
    MinValue: 1
  MaxActiveRuns:
    Type: Number
    Default: 500
    MinValue: 1
    Description: Each active run holds a Lambda function, so keep this under the account's concurrency.
  BudgetStandardSeconds:
    Type: Number
    Default: 120
    MinValue: 1
    MaxValue: 800
  BudgetDeepSeconds:
    Type: Number
    Default: 600
    MinValue: 1
    MaxValue: 800
    Description: For ultra and recall. A stage must fit Lambda's 900 seconds.
  RetentionSeconds:
    Type: Number
    Default: 604800
    MinValue: 1
    Description: How long a run is kept after it ends.
  ReaderModel:
    Type: String
    Default: deepset/tinyroberta-squad2
    Description: To change it, also set CITEWELL_READER_MODEL for `make deploy`, which puts the model in the bucket.
  EntailmentModel:
    Type: String
    Default: cross-encoder/nli-MiniLM2-L6-H768
    Description: Likewise, with CITEWELL_ENTAILMENT_MODEL.
  Textract:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Reads scans and images with Amazon Textract, which charges for each page, unless VISION_MODEL is set.
  RecoveryDays:
    Type: Number
    Default: 7
    MinValue: 1
    MaxValue: 35
    Description: How far back the table and the bucket can be restored. Deleted documents stay that long in backups.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 7, 14, 30, 60, 90, 180, 365, 731]
  CorsOrigins:
    Type: String
    Default: ""
    Description: The web origins whose pages may call the API, with commas between them.
  RereadOutdated:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: Read files that an earlier release read worse again, in the background.
  WebhookAllowPrivate:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Lets webhooks use HTTP and private addresses. For development only.
  ConnectorBuckets:
    Type: CommaDelimitedList
    Default: ""
    Description: The names of the S3 buckets that connectors may read, with commas between them.
  ConnectorAllowLocal:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Lets connectors use HTTP, private addresses and file://. For development only.
  BucketRequiresTls:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: Only an emulator, which speaks plain HTTP, needs this off.

Conditions:
  RequiresTls: !Equals [!Ref BucketRequiresTls, "true"]
  HasConnectorBuckets: !Not [!Equals [!Join ["", !Ref ConnectorBuckets], ""]]
  UsesTextract: !Equals [!Ref Textract, "true"]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [x86_64]
    Handler: app.handler
    MemorySize: 1024
    Timeout: 29
    Tracing: Active
    Layers: [!Ref CoreLayer]
    LoggingConfig:
      LogGroup: !Ref LogGroup
    Environment:
      Variables:
        POWERTOOLS_SERVICE_NAME: !Ref AWS::StackName
        CITEWELL_AWS_TABLE: !Ref Table
        CITEWELL_AWS_BUCKET: !Ref Bucket
        CITEWELL_AWS_BUS: !Ref Bus
        CITEWELL_AWS_QUEUE_URL: !Ref WebhookQueue
        # Spelled out, because the state machines refer to the functions.
        CITEWELL_AWS_MACHINE_PREFIX: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-
        CITEWELL_AWS_TEXTRACT: !Ref Textract
        CITEWELL_CLUSTER: !Ref ClusterName
        CITEWELL_MAX_ACTIVE_RUNS: !Ref MaxActiveRuns
        CITEWELL_BUDGET_STANDARD_SECONDS: !Ref BudgetStandardSeconds
        CITEWELL_BUDGET_DEEP_SECONDS: !Ref BudgetDeepSeconds
        CITEWELL_RETENTION_SECONDS: !Ref RetentionSeconds
        CITEWELL_CORS_ORIGINS: !Ref CorsOrigins
        CITEWELL_REREAD_OUTDATED: !Ref RereadOutdated
        CITEWELL_WEBHOOK_ALLOW_PRIVATE: !Ref WebhookAllowPrivate
        CITEWELL_CONNECTOR_ALLOW_LOCAL: !Ref ConnectorAllowLocal
        CITEWELL_CONNECTOR_BUCKETS: !Join [",", !Ref ConnectorBuckets]
        # API Gateway gives up at 29 seconds, and a cold start has to fit too.
        CITEWELL_ANSWER_WAIT_SECONDS: "22"
        # Lambda takes 6 MB, which has to hold the body in base64 and the headers.
        CITEWELL_MAX_REQUEST_BYTES: "4600000"
        CITEWELL_MAX_CHUNK_BYTES: "4194304"
        # An import has to end within one function's 900 seconds. docs/limits.md gives the measured rates.
        CITEWELL_MAX_ARCHIVE_BYTES: "10737418240"
        CITEWELL_MAX_TRANSFER_SECONDS: "840"
        CITEWELL_MAX_COLLECTION_PASSAGES: "10000000"
        CITEWELL_MAX_FUNCTION_PASSAGES: "500000"
        CITEWELL_MAX_GRAPH_PASSAGES: "500000"
        CITEWELL_INDEX_CACHE_MB: "6144"

Resources:
  # Data. All of it outlives the stack.

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: due_shard, AttributeType: "N"}
        - {AttributeName: due_at, AttributeType: "N"}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      GlobalSecondaryIndexes:
        - IndexName: due
          KeySchema:
            - {AttributeName: due_shard, KeyType: HASH}
            - {AttributeName: due_at, KeyType: RANGE}
          Projection: {ProjectionType: KEYS_ONLY}
      StreamSpecification: {StreamViewType: NEW_IMAGE}
      TimeToLiveSpecification: {AttributeName: expires_at, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true, RecoveryPeriodInDays: !Ref RecoveryDays}
      SSESpecification: {SSEEnabled: true}

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      OwnershipControls:
        Rules: [{ObjectOwnership: BucketOwnerEnforced}]
      # A restored table names blobs that have been deleted since, so old versions are kept as long as its backups.
      VersioningConfiguration: {Status: Enabled}
      LifecycleConfiguration:
        Rules:
          - Id: Everything
            Status: Enabled
            AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}
            NoncurrentVersionExpiration: {NoncurrentDays: !Ref RecoveryDays}
            ExpiredObjectDeleteMarker: true
          - {Id: Staging, Status: Enabled, Prefix: staging/, ExpirationInDays: 7, NoncurrentVersionExpiration: {NoncurrentDays: 1}}
          - {Id: Replies, Status: Enabled, Prefix: replies/, ExpirationInDays: 1, NoncurrentVersionExpiration: {NoncurrentDays: 1}}
          - {Id: Exports, Status: Enabled, Prefix: exports/, ExpirationInDays: 14, NoncurrentVersionExpiration: {NoncurrentDays: 1}}
      # A signed URL is the permission. This lets the console use one, on whatever domain it is served.
      CorsConfiguration:
        CorsRules:
          - {AllowedOrigins: ["*"], AllowedMethods: [GET, PUT], AllowedHeaders: ["*"], ExposedHeaders: [Content-Disposition], MaxAge: 3600}

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    Condition: RequiresTls
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: OnlyOverTls
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition:
              Bool: {aws:SecureTransport: "false"}

  ClusterKeySecret:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: Citewell's first cluster key.
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  ModelsSecret:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: Citewell's model endpoints and their keys, as a JSON object of settings.
      SecretString: "{}"

  # Code. `make build` fills build/layers.

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      Description: The citewell package, and the libraries that every function needs.
      ContentUri: build/layers/core
      CompatibleRuntimes: [python3.13]
      RetentionPolicy: Delete

  SearchLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      Description: The index, and what runs the models.
      ContentUri: build/layers/search
      CompatibleRuntimes: [python3.13]
      RetentionPolicy: Delete

  ParsersLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      Description: The libraries that read files.
      ContentUri: build/layers/parsers
      CompatibleRuntimes: [python3.13]
      RetentionPolicy: Delete

  ConnectorsLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      Description: The libraries that read git repositories and robots.txt.
      ContentUri: build/layers/connectors
      CompatibleRuntimes: [python3.13]
      RetentionPolicy: Delete

  AssistantsLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      Description: The libraries that speak MCP.
      ContentUri: build/layers/assistants
      CompatibleRuntimes: [python3.13]
      RetentionPolicy: Delete

  # Permissions that several functions share. Each function has a role of its own, and names its part of the bucket.

  UseTable:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem, dynamodb:ConditionCheckItem]
            Resource: !GetAtt Table.Arn

  HideWebhooks:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Keeps a function from the items that hold signing secrets.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Action: dynamodb:*
            Resource: !GetAtt Table.Arn
            Condition:
              ForAnyValue:StringEquals: {dynamodb:LeadingKeys: [webhooks]}

  HideTokens:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Keeps a function from connectors' tokens. It may still delete one, as a reset or an import has to.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:ConditionCheckItem]
            Resource: !GetAtt Table.Arn
            Condition:
              ForAnyValue:StringEquals: {dynamodb:LeadingKeys: [tokens]}

  ListBucket:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Without it, S3 answers 403 where a blob is only missing.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt Bucket.Arn}

  ReadClusterKey:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !GetAtt ClusterKeySecret.Id}

  ReadModels:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !GetAtt ModelsSecret.Id}

  StartWorkflows:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: states:StartExecution
            Resource: [!Ref ResearchWorkflow, !Ref IngestWorkflow, !Ref UpkeepWorkflow, !Ref TransferWorkflow, !Ref SyncWorkflow, !Ref TimerWorkflow]

  # The API. A REST API has no resource for a path such as {id}:cancel, so {proxy+} carries those.
  # Each resource takes OPTIONS, which is how a browser asks whether its page may call it.

  Api:
    Type: AWS::Serverless::Api
    Properties:
      Name: !Ref AWS::StackName
      StageName: v1
      OpenApiVersion: 3.0.1
      EndpointConfiguration: {Type: REGIONAL}
      BinaryMediaTypes: ["*/*"]
      TracingEnabled: true
      MethodSettings:
        - {HttpMethod: "*", ResourcePath: "/*", ThrottlingRateLimit: !Ref RequestsPerSecond, ThrottlingBurstLimit: !Ref RequestBurst}
      # The gateway's own refusals, in the API's error shape.
      GatewayResponses:
        MISSING_AUTHENTICATION_TOKEN:
          StatusCode: 404
          ResponseTemplates:
            application/json: '{"error":{"code":"not_found","message":"There is no such route.","retryable":false,"request_id":"$context.requestId"}}'
        REQUEST_TOO_LARGE:
          StatusCode: 413
          ResponseTemplates:
            application/json: '{"error":{"code":"request_too_large","message":"The body is over the limit that /info states. Send large files through /uploads.","retryable":false,"request_id":"$context.requestId"}}'
        THROTTLED:
          StatusCode: 429
          ResponseParameters:
            Headers: {Retry-After: "'1'"}
          ResponseTemplates:
            application/json: '{"error":{"code":"rate_limited","message":"The cluster is getting too many requests. Try again.","retryable":true,"request_id":"$context.requestId"}}'
        # The gateway's own message is never passed on: for an unknown route it can quote the Authorization header.
        DEFAULT_4XX:
          ResponseTemplates:
            application/json: '{"error":{"code":"invalid_request","message":"The gateway refused the request. Check the URL and the method: usually there is no such route.","retryable":false,"request_id":"$context.requestId"}}'
        # A timeout or a crash. The function may have done its work, so this keeps its status and invites no retry.
        DEFAULT_5XX:
          ResponseTemplates:
            application/json: '{"error":{"code":"no_reply","message":"The gateway got no reply from the server.","retryable":false,"request_id":"$context.requestId"}}'

  ResearchApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/research_api
      Environment:
        Variables:
          CITEWELL_AWS_CLUSTER_KEY_SECRET: !GetAtt ClusterKeySecret.Id
          CITEWELL_AWS_MODELS_SECRET: !GetAtt ModelsSecret.Id
      Policies:
        - !Ref UseTable
        - !Ref HideWebhooks
        - !Ref HideTokens
        - !Ref ListBucket
        - !Ref ReadClusterKey
        - !Ref ReadModels
        - Statement:
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
              Resource: [!Sub "${Bucket.Arn}/runs/*", !Sub "${Bucket.Arn}/replies/*"]
            # The export of a computed answer reads its rows from the files.
            - Effect: Allow
              Action: [s3:GetObject]
              Resource: [!Sub "${Bucket.Arn}/library/*"]
      Events:
        RunsGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/namespaces/{namespace}/collections/{collection}/research"}}
        RunsPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/namespaces/{namespace}/collections/{collection}/research"}}
        RunsOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces/{namespace}/collections/{collection}/research"}}
        RunGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/namespaces/{namespace}/collections/{collection}/research/{proxy+}"}}
        RunPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/namespaces/{namespace}/collections/{collection}/research/{proxy+}"}}
        RunPut: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PUT, Path: "/namespaces/{namespace}/collections/{collection}/research/{proxy+}"}}
        RunDelete: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: "/namespaces/{namespace}/collections/{collection}/research/{proxy+}"}}
        RunOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces/{namespace}/collections/{collection}/research/{proxy+}"}}
        AnswerPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/namespaces/{namespace}/collections/{collection}/answer"}}
        AnswerOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces/{namespace}/collections/{collection}/answer"}}
        WaitGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/namespaces/{namespace}/collections/{collection}/answer/{proxy+}"}}
        WaitOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces/{namespace}/collections/{collection}/answer/{proxy+}"}}
        ChatApiGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/v1/{proxy+}"}}
        ChatApiPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/v1/{proxy+}"}}
        ChatApiOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/v1/{proxy+}"}}
        WatchesGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/namespaces/{namespace}/collections/{collection}/watches"}}
        WatchesPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/namespaces/{namespace}/collections/{collection}/watches"}}
        WatchesOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces/{namespace}/collections/{collection}/watches"}}
        WatchGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/namespaces/{namespace}/collections/{collection}/watches/{proxy+}"}}
        WatchPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/namespaces/{namespace}/collections/{collection}/watches/{proxy+}"}}
        WatchPatch: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PATCH, Path: "/namespaces/{namespace}/collections/{collection}/watches/{proxy+}"}}
        WatchDelete: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: "/namespaces/{namespace}/collections/{collection}/watches/{proxy+}"}}
        WatchOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces/{namespace}/collections/{collection}/watches/{proxy+}"}}

  SearchFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/search
      Layers: [!Ref SearchLayer]
      MemorySize: 3008
      EphemeralStorage: {Size: 10240}
      # Past the gateway's patience, so that a cold function finishes fetching a large index and serves the retry.
      Timeout: 120
      Environment:
        Variables:
          CITEWELL_AWS_CLUSTER_KEY_SECRET: !GetAtt ClusterKeySecret.Id
          CITEWELL_AWS_MODELS_SECRET: !GetAtt ModelsSecret.Id
      Policies:
        - !Ref UseTable
        - !Ref HideWebhooks
        - !Ref HideTokens
        - !Ref ListBucket
        - !Ref ReadClusterKey
        - !Ref ReadModels
        - Statement:
            - Effect: Allow
              Action: [s3:GetObject]
              Resource: [!Sub "${Bucket.Arn}/library/*", !Sub "${Bucket.Arn}/models/*"]
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject]
              Resource: [!Sub "${Bucket.Arn}/replies/*"]
      Events:
        SearchPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/namespaces/{namespace}/collections/{collection}/search"}}
        SearchOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces/{namespace}/collections/{collection}/search"}}
        ExtractPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/namespaces/{namespace}/collections/{collection}/graph:extract"}}
        ExtractOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces/{namespace}/collections/{collection}/graph:extract"}}
        GraphGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/namespaces/{namespace}/collections/{collection}/graph/{proxy+}"}}
        GraphPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/namespaces/{namespace}/collections/{collection}/graph/{proxy+}"}}
        GraphOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces/{namespace}/collections/{collection}/graph/{proxy+}"}}

  LibraryApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/library_api
      Environment:
        Variables:
          CITEWELL_AWS_CLUSTER_KEY_SECRET: !GetAtt ClusterKeySecret.Id
          CITEWELL_AWS_MODELS_SECRET: !GetAtt ModelsSecret.Id
      Policies:
        - !Ref UseTable
        - !Ref HideWebhooks
        - !Ref HideTokens
        - !Ref ListBucket
        - !Ref ReadClusterKey
        - !Ref ReadModels
        - Statement:
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject, s3:DeleteObject, s3:AbortMultipartUpload]
              Resource: [!Sub "${Bucket.Arn}/library/*", !Sub "${Bucket.Arn}/staging/*"]
            # A file that only a run still knows of can be erased.
            - Effect: Allow
              Action: [s3:GetObject]
              Resource: [!Sub "${Bucket.Arn}/runs/*"]
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject]
              Resource: [!Sub "${Bucket.Arn}/replies/*"]
      Events:
        RootGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/"}}
        PageGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/{proxy+}"}}
        PageOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/{proxy+}"}}
        UploadPut: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PUT, Path: "/uploads/{upload_id}"}}
        UploadOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/uploads/{upload_id}"}}
        NamespacesGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/namespaces"}}
        NamespacesOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces"}}
        CollectionsGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/namespaces/{namespace}/collections"}}
        CollectionsOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces/{namespace}/collections"}}
        CollectionGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/namespaces/{namespace}/collections/{collection}"}}
        CollectionPut: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PUT, Path: "/namespaces/{namespace}/collections/{collection}"}}
        CollectionDelete: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: "/namespaces/{namespace}/collections/{collection}"}}
        CollectionOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces/{namespace}/collections/{collection}"}}
        ContentsGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/namespaces/{namespace}/collections/{collection}/{proxy+}"}}
        ContentsPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/namespaces/{namespace}/collections/{collection}/{proxy+}"}}
        ContentsPut: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PUT, Path: "/namespaces/{namespace}/collections/{collection}/{proxy+}"}}
        ContentsPatch: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PATCH, Path: "/namespaces/{namespace}/collections/{collection}/{proxy+}"}}
        ContentsDelete: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: "/namespaces/{namespace}/collections/{collection}/{proxy+}"}}
        ContentsOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces/{namespace}/collections/{collection}/{proxy+}"}}

  PagesFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/pages
      Layers: [!Ref ParsersLayer]
      # A whole core, and room for the largest file in both the function and its worker.
      MemorySize: 2048
      Environment:
        Variables:
          CITEWELL_AWS_CLUSTER_KEY_SECRET: !GetAtt ClusterKeySecret.Id
      Policies:
        - !Ref UseTable
        - !Ref HideWebhooks
        - !Ref HideTokens
        - !Ref ListBucket
        - !Ref ReadClusterKey
        - Statement:
            - Effect: Allow
              Action: [s3:GetObject]
              Resource: [!Sub "${Bucket.Arn}/library/*"]
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject]
              Resource: [!Sub "${Bucket.Arn}/replies/*"]
      Events:
        PictureGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/namespaces/{namespace}/collections/{collection}/pages/{proxy+}"}}
        PictureOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces/{namespace}/collections/{collection}/pages/{proxy+}"}}

  McpApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/mcp_api
      Layers: [!Ref AssistantsLayer]
      Environment:
        Variables:
          CITEWELL_AWS_CLUSTER_KEY_SECRET: !GetAtt ClusterKeySecret.Id
          CITEWELL_AWS_RESEARCH_FUNCTION: !Ref ResearchApiFunction
          CITEWELL_AWS_SEARCH_FUNCTION: !Ref SearchFunction
          CITEWELL_AWS_LIBRARY_FUNCTION: !Ref LibraryApiFunction
      Policies:
        - !Ref UseTable
        - !Ref HideWebhooks
        - !Ref HideTokens
        - !Ref ReadClusterKey
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: [!GetAtt ResearchApiFunction.Arn, !GetAtt SearchFunction.Arn, !GetAtt LibraryApiFunction.Arn]
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject]
              Resource: [!Sub "${Bucket.Arn}/replies/*"]
      Events:
        McpPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/mcp"}}
        # Clients try these two, and have to be told 405.
        McpGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/mcp"}}
        McpDelete: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: "/mcp"}}
        McpOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/mcp"}}

  AdminApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/admin_api
      Environment:
        Variables:
          CITEWELL_AWS_CLUSTER_KEY_SECRET: !GetAtt ClusterKeySecret.Id
          CITEWELL_AWS_MODELS_SECRET: !GetAtt ModelsSecret.Id
      Policies:
        - !Ref UseTable
        - !Ref ListBucket
        - !Ref ReadClusterKey
        - !Ref ReadModels
        - Statement:
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject, s3:DeleteObject, s3:AbortMultipartUpload]
              Resource: [!Sub "${Bucket.Arn}/staging/*", !Sub "${Bucket.Arn}/exports/*"]
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject]
              Resource: [!Sub "${Bucket.Arn}/replies/*"]
            - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt WebhookQueue.Arn}
      Events:
        AdminGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/api/{proxy+}"}}
        AdminPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/api/{proxy+}"}}
        AdminPut: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PUT, Path: "/api/{proxy+}"}}
        AdminPatch: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PATCH, Path: "/api/{proxy+}"}}
        AdminDelete: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: "/api/{proxy+}"}}
        AdminOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/api/{proxy+}"}}
        WebhooksGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/webhooks"}}
        WebhooksPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/webhooks"}}
        WebhooksOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/webhooks"}}
        WebhookGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/webhooks/{proxy+}"}}
        WebhookPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/webhooks/{proxy+}"}}
        WebhookPatch: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PATCH, Path: "/webhooks/{proxy+}"}}
        WebhookDelete: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: "/webhooks/{proxy+}"}}
        WebhookOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/webhooks/{proxy+}"}}
        ConnectorsGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/namespaces/{namespace}/collections/{collection}/connectors"}}
        ConnectorsPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/namespaces/{namespace}/collections/{collection}/connectors"}}
        ConnectorsOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces/{namespace}/collections/{collection}/connectors"}}
        ConnectorGet: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/namespaces/{namespace}/collections/{collection}/connectors/{proxy+}"}}
        ConnectorPost: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/namespaces/{namespace}/collections/{collection}/connectors/{proxy+}"}}
        ConnectorPatch: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PATCH, Path: "/namespaces/{namespace}/collections/{collection}/connectors/{proxy+}"}}
        ConnectorDelete: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: "/namespaces/{namespace}/collections/{collection}/connectors/{proxy+}"}}
        ConnectorOptions: {Type: Api, Properties: {RestApiId: !Ref Api, Method: OPTIONS, Path: "/namespaces/{namespace}/collections/{collection}/connectors/{proxy+}"}}

  # Workflows, and the relay that starts them.

  RelayFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/relay
      MemorySize: 512
      Timeout: 60
      Policies:
        - !Ref StartWorkflows
        - Statement:
            - Effect: Allow
              Action: [dynamodb:DescribeStream, dynamodb:GetRecords, dynamodb:GetShardIterator, dynamodb:ListStreams]
              Resource: !GetAtt Table.StreamArn
            - {Effect: Allow, Action: events:PutEvents, Resource: !GetAtt Bus.Arn}
            - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt RelayDeadLetters.Arn}

  # SAM's own stream and queue events would grant access to every stream and queue in the account.
  RelayTrigger:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref RelayFunction
      EventSourceArn: !GetAtt Table.StreamArn
      StartingPosition: TRIM_HORIZON
      BatchSize: 250
      ParallelizationFactor: 4
      FilterCriteria:
        Filters:
          - Pattern: '{"dynamodb": {"NewImage": {"feed": {"BOOL": [true]}}}}'
      FunctionResponseTypes: [ReportBatchItemFailures]
      BisectBatchOnFunctionError: true
      MaximumRetryAttempts: 20
      DestinationConfig:
        OnFailure: {Destination: !GetAtt RelayDeadLetters.Arn}

  ResearchWorkflow:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-research
      DefinitionUri: layers/core/citewell/app/workflows/research.asl.json
      DefinitionSubstitutions:
        ResearchStageFunction: !GetAtt ResearchStageFunction.Arn
      Tracing: {Enabled: true}
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: [!GetAtt ResearchStageFunction.Arn]

  IngestWorkflow:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-ingest
      DefinitionUri: layers/core/citewell/app/workflows/ingest.asl.json
      DefinitionSubstitutions:
        ParseFunction: !GetAtt ParseFunction.Arn
        IndexFunction: !GetAtt IndexFunction.Arn
      Tracing: {Enabled: true}
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: [!GetAtt ParseFunction.Arn, !GetAtt IndexFunction.Arn]

  UpkeepWorkflow:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-upkeep
      DefinitionUri: layers/core/citewell/app/workflows/upkeep.asl.json
      DefinitionSubstitutions:
        IndexFunction: !GetAtt IndexFunction.Arn
      Tracing: {Enabled: true}
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: [!GetAtt IndexFunction.Arn]

  TransferWorkflow:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-transfer
      DefinitionUri: layers/core/citewell/app/workflows/transfer.asl.json
      DefinitionSubstitutions:
        TransferFunction: !GetAtt TransferFunction.Arn
      Tracing: {Enabled: true}
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: [!GetAtt TransferFunction.Arn]

  SyncWorkflow:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-sync
      DefinitionUri: layers/core/citewell/app/workflows/sync.asl.json
      DefinitionSubstitutions:
        ConnectorFunction: !GetAtt ConnectorFunction.Arn
      Tracing: {Enabled: true}
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: [!GetAtt ConnectorFunction.Arn]

  TimerWorkflow:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-timer
      DefinitionUri: layers/core/citewell/app/workflows/timer.asl.json
      DefinitionSubstitutions:
        TimerFunction: !GetAtt TimerFunction.Arn
      Tracing: {Enabled: true}
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: [!GetAtt TimerFunction.Arn]

  ResearchStageFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/research_stage
      Layers: [!Ref SearchLayer]
      MemorySize: 3008
      EphemeralStorage: {Size: 10240}
      Timeout: 900
      Environment:
        Variables:
          CITEWELL_AWS_MODELS_SECRET: !GetAtt ModelsSecret.Id
          CITEWELL_READER_MODEL: !Ref ReaderModel
          CITEWELL_ENTAILMENT_MODEL: !Ref EntailmentModel
      Policies:
        - !Ref UseTable
        - !Ref HideWebhooks
        - !Ref HideTokens
        - !Ref ListBucket
        - !Ref ReadModels
        - Statement:
            - Effect: Allow
              Action: [s3:GetObject]
              Resource: [!Sub "${Bucket.Arn}/library/*", !Sub "${Bucket.Arn}/models/*"]
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject, s3:DeleteObject, s3:AbortMultipartUpload]
              Resource: [!Sub "${Bucket.Arn}/runs/*"]

  ParseFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/parse
      Layers: [!Ref ParsersLayer]
      MemorySize: 3008
      Timeout: 900
      Environment:
        Variables:
          CITEWELL_AWS_MODELS_SECRET: !GetAtt ModelsSecret.Id
      Policies:
        - !Ref UseTable
        - !Ref HideWebhooks
        - !Ref HideTokens
        - !Ref ListBucket
        - !Ref ReadModels
        - Statement:
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject, s3:AbortMultipartUpload]
              Resource: [!Sub "${Bucket.Arn}/library/*"]
        - !If
          - UsesTextract
          - Statement:
              # Textract has no resources that this action could be limited to.
              - {Effect: Allow, Action: [textract:DetectDocumentText], Resource: "*"}
          - !Ref AWS::NoValue

  IndexFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/index
      Layers: [!Ref SearchLayer]
      MemorySize: 3008
      EphemeralStorage: {Size: 10240}
      Timeout: 900
      Environment:
        Variables:
          CITEWELL_AWS_MODELS_SECRET: !GetAtt ModelsSecret.Id
      Policies:
        - !Ref UseTable
        - !Ref HideWebhooks
        - !Ref HideTokens
        - !Ref ListBucket
        - !Ref ReadModels
        - Statement:
            - {Effect: Allow, Action: [s3:GetObject], Resource: [!Sub "${Bucket.Arn}/models/*"]}
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject, s3:DeleteObject, s3:AbortMultipartUpload]
              Resource: [!Sub "${Bucket.Arn}/library/*"]

  TransferFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/transfer
      Layers: [!Ref SearchLayer]
      MemorySize: 3008
      EphemeralStorage: {Size: 10240}
      Timeout: 900
      Environment:
        Variables:
          CITEWELL_AWS_MODELS_SECRET: !GetAtt ModelsSecret.Id
      Policies:
        - !Ref UseTable
        - !Ref HideWebhooks
        - !Ref HideTokens
        - !Ref ListBucket
        - !Ref ReadModels
        - Statement:
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject, s3:DeleteObject, s3:AbortMultipartUpload]
              Resource: [!Sub "${Bucket.Arn}/library/*", !Sub "${Bucket.Arn}/runs/*", !Sub "${Bucket.Arn}/staging/*", !Sub "${Bucket.Arn}/exports/*"]
            # Erasing a file also reaches large replies, and the old versions of whatever held its text.
            - {Effect: Allow, Action: [s3:ListBucketVersions], Resource: [!GetAtt Bucket.Arn]}
            - Effect: Allow
              Action: [s3:DeleteObject, s3:DeleteObjectVersion]
              Resource: [!Sub "${Bucket.Arn}/library/*", !Sub "${Bucket.Arn}/runs/*", !Sub "${Bucket.Arn}/staging/*", !Sub "${Bucket.Arn}/exports/*", !Sub "${Bucket.Arn}/replies/*"]

  # Connectors and watches.

  ConnectorFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/connector
      Layers: [!Ref ConnectorsLayer]
      MemorySize: 3008
      EphemeralStorage: {Size: 6144}
      Timeout: 900
      Policies:
        - !Ref UseTable
        - !Ref HideWebhooks
        - !Ref ListBucket
        - Statement:
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject, s3:DeleteObject, s3:AbortMultipartUpload]
              Resource: [!Sub "${Bucket.Arn}/library/*"]
        - !If
          - HasConnectorBuckets
          - Statement:
              # A separator cannot hold a variable, so the partition is left open. A role works only in its own.
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !Split [",", !Join ["", ["arn:*:s3:::", !Join [",arn:*:s3:::", !Ref ConnectorBuckets]]]]
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Split [",", !Join ["", ["arn:*:s3:::", !Join ["/*,arn:*:s3:::", !Ref ConnectorBuckets], "/*"]]]
          - !Ref AWS::NoValue

  TimerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/timer
      Timeout: 120
      Environment:
        Variables:
          CITEWELL_AWS_MODELS_SECRET: !GetAtt ModelsSecret.Id
      Policies:
        - !Ref UseTable
        - !Ref HideWebhooks
        - !Ref HideTokens
        - !Ref ListBucket
        - !Ref ReadModels
        - Statement:
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject]
              Resource: [!Sub "${Bucket.Arn}/runs/*"]

  # Webhooks.

  Bus:
    Type: AWS::Events::EventBus
    Properties:
      Name: !Ref AWS::StackName

  WebhookFanOutFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/webhook_fan_out
      MemorySize: 512
      Timeout: 120
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem]
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike: {dynamodb:LeadingKeys: [webhooks, "events#*", "cursor#*", "outbox#*"]}
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:PutItem]
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike: {dynamodb:LeadingKeys: [watches, "launch#wch_*"]}
            - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt WebhookQueue.Arn}
      EventInvokeConfig:
        DestinationConfig:
          OnFailure: {Type: SQS, Destination: !GetAtt EventDeadLetters.Arn}
      Events:
        Nudges:
          Type: EventBridgeRule
          Properties:
            EventBusName: !Ref Bus
            Pattern: {source: [citewell], detail-type: [Event log grew]}
            DeadLetterConfig: {Arn: !GetAtt EventDeadLetters.Arn}

  WebhookQueue:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 345600
      # Longer than a sender's timeout and its lease together, so that a message that returns finds the lease free.
      VisibilityTimeout: 120
      RedrivePolicy: {deadLetterTargetArn: !GetAtt WebhookDeadLetters.Arn, maxReceiveCount: 10}

  WebhookSenderFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/webhook_sender
      MemorySize: 512
      Timeout: 60
      # It wakes itself through the queue for each retry, which Lambda would otherwise stop as a loop.
      RecursiveLoop: Allow
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:DeleteItem, dynamodb:ConditionCheckItem]
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike: {dynamodb:LeadingKeys: [webhooks, leases, "outbox#*", "deliveries#*"]}
            - Effect: Allow
              Action: [sqs:SendMessage, sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
              Resource: !GetAtt WebhookQueue.Arn

  WebhookSenderTrigger:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref WebhookSenderFunction
      EventSourceArn: !GetAtt WebhookQueue.Arn
      # One message a call, so that a receiver that hangs delays no other.
      BatchSize: 1
      FunctionResponseTypes: [ReportBatchItemFailures]

  # Upkeep.

  CleanupFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/cleanup
      Timeout: 900
      Environment:
        Variables:
          CITEWELL_AWS_MODELS_SECRET: !GetAtt ModelsSecret.Id
      Policies:
        - !Ref UseTable
        - !Ref HideTokens
        - !Ref ListBucket
        - !Ref ReadModels
        - !Ref StartWorkflows
        - Statement:
            - {Effect: Allow, Action: dynamodb:Query, Resource: !Sub "${Table.Arn}/index/due"}
            - Effect: Allow
              Action: states:StopExecution
              Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${AWS::StackName}-research:*
            - Effect: Allow
              Action: [s3:GetObject]
              Resource: [!Sub "${Bucket.Arn}/library/*"]
            - Effect: Allow
              Action: [s3:DeleteObject]
              Resource: [!Sub "${Bucket.Arn}/library/*", !Sub "${Bucket.Arn}/runs/*", !Sub "${Bucket.Arn}/staging/*", !Sub "${Bucket.Arn}/exports/*"]
            - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt WebhookQueue.Arn}
      EventInvokeConfig:
        DestinationConfig:
          OnFailure: {Type: SQS, Destination: !GetAtt EventDeadLetters.Arn}
      Events:
        Sweep:
          Type: Schedule
          Properties: {Schedule: rate(1 minute), Input: '{"schedule": "sweep"}'}
        Cleanup:
          Type: Schedule
          Properties: {Schedule: rate(1 day), Input: '{"schedule": "cleanup"}'}
        # A workflow cannot catch its own timeout, or being stopped.
        Ended:
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.states]
              detail-type: [Step Functions Execution Status Change]
              detail:
                status: [FAILED, TIMED_OUT, ABORTED]
                stateMachineArn: [!Ref ResearchWorkflow, !Ref IngestWorkflow, !Ref UpkeepWorkflow, !Ref TransferWorkflow, !Ref SyncWorkflow, !Ref TimerWorkflow]
            DeadLetterConfig: {Arn: !GetAtt EventDeadLetters.Arn}

  # Operations. docs/operating.md says what to do about each alarm.

  LogGroup:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  RelayDeadLetters:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  EventDeadLetters:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  WebhookDeadLetters:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  EventDeadLettersPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref EventDeadLetters]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt EventDeadLetters.Arn
            Condition:
              ArnEquals:
                aws:SourceArn: [!GetAtt WebhookFanOutFunctionNudges.Arn, !GetAtt CleanupFunctionEnded.Arn]

  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  RelayDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Changes could not be relayed. Mend the cause, and redrive within 24 hours.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt RelayDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  EventDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The webhook fan-out or the cleanup failed three times. Mend the cause, and redrive.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt EventDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  WebhookDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The webhook sender itself keeps failing. Mend the cause, and redrive.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt WebhookDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  RelayLagAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Runs and events start more than a minute late.
      Namespace: AWS/Lambda
      MetricName: IteratorAge
      Dimensions: [{Name: FunctionName, Value: !Ref RelayFunction}]
      Statistic: Maximum
      Period: 60
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 60000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ApiErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: At least one request in twenty has got a 5xx for ten minutes.
      Namespace: AWS/ApiGateway
      MetricName: 5XXError
      Dimensions: [{Name: ApiName, Value: !Ref AWS::StackName}]
      Statistic: Average
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 0.05
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  RunsFailedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Five or more runs failed in five minutes.
      Namespace: Citewell
      MetricName: RunsFailed
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 5
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  WorkflowsFailedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A workflow failed or timed out after all its retries.
      Namespace: Citewell
      MetricName: WorkflowsFailed
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  SweepStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The sweep has not run for 15 minutes, so overdue work is not restarted.
      Namespace: AWS/Lambda
      MetricName: Invocations
      Dimensions: [{Name: FunctionName, Value: !Ref CleanupFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: [!Ref AlarmTopic]

Outputs:
  ApiUrl:
    Value: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/v1
  ClusterKeySecret:
    Value: !GetAtt ClusterKeySecret.Id
  ModelsSecret:
    Value: !GetAtt ModelsSecret.Id
  Table:
    Value: !Ref Table
  Bucket:
    Value: !Ref Bucket
  LogGroup:
    Value: !Ref LogGroup
  AlarmTopic:
    Value: !Ref AlarmTopic
