AWSTemplateFormatVersion: "2010-09-09"
Description: A Bedrock Knowledge Base on S3 Vectors for one Deskhand shop

Resources:
  Documents:
    Type: AWS::S3::Bucket
    Metadata:
      Purpose: A private S3 bucket for the documents
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault:
              SSEAlgorithm: AES256
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true

  Vectors:
    Type: AWS::S3Vectors::VectorBucket
    Metadata:
      Purpose: An S3 vector bucket

  Index:
    Type: AWS::S3Vectors::Index
    Metadata:
      Purpose: A vector index in that bucket
    Properties:
      VectorBucketArn: !GetAtt Vectors.VectorBucketArn
      IndexName: passages
      DataType: float32
      Dimension: 1024
      DistanceMetric: cosine
      MetadataConfiguration:
        # Filterable metadata is limited to 2 KB a vector, which a passage would overflow.
        NonFilterableMetadataKeys: [AMAZON_BEDROCK_TEXT, AMAZON_BEDROCK_METADATA]

  Role:
    Type: AWS::IAM::Role
    Metadata:
      Purpose: A role that lets Bedrock read the documents, embed them and use the index
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: bedrock.amazonaws.com
            Action: sts:AssumeRole
            Condition:
              StringEquals:
                aws:SourceAccount: !Ref AWS::AccountId
              ArnLike:
                aws:SourceArn: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:knowledge-base/*
      Policies:
        - PolicyName: ingest-and-search
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: bedrock:InvokeModel
                Resource: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/amazon.titan-embed-text-v2:0
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Documents.Arn
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub ${Documents.Arn}/*
              - Effect: Allow
                Action:
                  - s3vectors:DeleteVectors
                  - s3vectors:GetIndex
                  - s3vectors:GetVectors
                  - s3vectors:PutVectors
                  - s3vectors:QueryVectors
                Resource: !GetAtt Index.IndexArn

  KnowledgeBase:
    Type: AWS::Bedrock::KnowledgeBase
    Metadata:
      Purpose: The Knowledge Base, with Titan Text Embeddings V2
    Properties:
      Name: !Ref AWS::StackName
      RoleArn: !GetAtt Role.Arn
      KnowledgeBaseConfiguration:
        Type: VECTOR
        VectorKnowledgeBaseConfiguration:
          EmbeddingModelArn: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/amazon.titan-embed-text-v2:0
          EmbeddingModelConfiguration:
            BedrockEmbeddingModelConfiguration:
              Dimensions: 1024
              EmbeddingDataType: FLOAT32
      StorageConfiguration:
        Type: S3_VECTORS
        S3VectorsConfiguration:
          IndexArn: !GetAtt Index.IndexArn

  DataSource:
    Type: AWS::Bedrock::DataSource
    Metadata:
      Purpose: Its data source, which reads the documents bucket
    Properties:
      # By this name Deskhand recognises a Knowledge Base that it may write to.
      Name: provisioned-by-deskhand
      KnowledgeBaseId: !GetAtt KnowledgeBase.KnowledgeBaseId
      # The vectors go with their index. Deleting them one by one first can only fail the stack.
      DataDeletionPolicy: RETAIN
      DataSourceConfiguration:
        Type: S3
        S3Configuration:
          BucketArn: !GetAtt Documents.Arn
      VectorIngestionConfiguration:
        ChunkingConfiguration:
          ChunkingStrategy: FIXED_SIZE
          FixedSizeChunkingConfiguration:
            MaxTokens: 200
            OverlapPercentage: 15

Outputs:
  KnowledgeBaseId:
    Value: !GetAtt KnowledgeBase.KnowledgeBaseId
  Bucket:
    Value: !Ref Documents
