description: Matters, clients, attorneys and documents of a law firm.
keyPrefix: CLAWQL_

# Membership is tried in this order, so a document's matter_id is a reference, as is a matter's client_id.
objectTypes:
  Document:
    description: A document that belongs to a matter.
    table: documents
    identity: {format: 'DOC-\d+', keys: [document_id]}
    fields:
      id: {type: text, required: true}
      title: {type: text, required: true}
      documentType:
        type: enum
        values: [Agreement, Memo, Brief, Filing, DueDiligence, Correspondence, Other]
        synonyms: {Agreement: [contract], Memo: [memorandum], DueDiligence: [DD], Correspondence: [letter]}
        aliases: [doc type]
      matterId: {type: reference, to: Matter, aliases: [matter]}
      authorId: {type: reference, to: Attorney, aliases: [author]}
      draftVersion: {type: integer, min: 0, aliases: [version]}
      status:
        type: enum
        values: [Draft, UnderReview, Executed, Filed]
        synonyms: {UnderReview: [in review], Executed: [signed]}
      createdDate: {type: date, aliases: [created]}
      executedDate: {type: date, aliases: [executed]}
      supersedesId: {type: reference, to: Document, aliases: [supersedes]}

  Matter:
    description: A deal, dispute or other piece of work for a client.
    table: matters
    identity: {format: 'MAT-\d{4,}|\d{4}-\d{5}', keys: [matter_id], proseFolders: [matters]}
    fields:
      id: {type: text, required: true}
      title: {type: text, aliases: [matter name]}
      status:
        type: enum
        values: [Active, Closed, Pending, OnHold]
        synonyms: {Active: [open], OnHold: [hold, paused]}
      practiceArea:
        type: enum
        values: [MA, IP, Litigation, RealEstate, Employment, Corporate, Tax, Other]
        synonyms:
          MA: [M&A, M and A, mergers and acquisitions, mergers & acquisitions]
          IP: [intellectual property]
      matterType:
        type: enum
        values: [Acquisition, Merger, Divestiture, JointVenture, AssetSale, StockSale, IPLicense, Dispute, Advisory, Other]
        synonyms: {JointVenture: [JV], StockSale: [share sale], IPLicense: [IP licence], Divestiture: [divestment]}
      dealType: {type: text, description: The kind of deal in free text.}
      jurisdiction: {type: text}
      dealValueUSD:
        type: money
        currency: USD
        min: 0
        description: The purchase price or total value of the deal.
        aliases: [deal value, purchase price]
      escrowPct:
        type: percent
        min: 0
        max: 100
        description: The share of the purchase price that is held in escrow.
        aliases: [escrow, escrow percent, escrow percentage, escrow %]
      escrowDurationMonths:
        type: duration
        unit: months
        min: 0
        description: How long the escrow is held.
        aliases: [escrow duration, escrow months, escrow period, escrow term]
      nonCompeteMonths:
        type: duration
        unit: months
        min: 0
        description: How long the non-compete lasts.
        aliases: [non-compete, non-compete duration, non-compete period, non-compete term, nc months]
      nonCompeteGeography: {type: text, description: Where the non-compete applies., aliases: [nc geography]}
      clientId: {type: reference, to: Client, required: true, aliases: [client]}
      counterparty: {type: text}
      supervisionPartnerId:
        type: reference
        to: Attorney
        aliases: [supervision partner, supervising partner, supervising partner id]
      billingPartnerId: {type: reference, to: Attorney, aliases: [billing partner]}
      leadAssociateId: {type: reference, to: Attorney, aliases: [lead associate]}
      openedDate: {type: date, aliases: [opened, open date, date opened]}
      closedDate: {type: date, aliases: [closed, close date, date closed]}
      expectedCloseDate: {type: date, aliases: [expected close]}
      billingType:
        type: enum
        values: [Hourly, Contingency, Flat, Retainer]
        synonyms: {Flat: [flat fee, fixed, fixed fee], Contingency: [contingent]}
        aliases: [billing]
      totalBilledUSD: {type: money, currency: USD, min: 0, aliases: [total billed]}
      totalHours: {type: number, min: 0}
      relatedMatters:
        type: reference
        to: Matter
        list: true
        fromLinks: true
        description: Other matters that this matter's notes link to.

  Attorney:
    description: A lawyer of the firm.
    table: attorneys
    identity: {format: 'ATY-\d+', keys: [attorney_id]}
    nameFields: [name]
    fields:
      id: {type: text, required: true}
      name: {type: text, required: true}
      title:
        type: enum
        values: [Partner, SeniorAssociate, Associate, Counsel]
        synonyms: {SeniorAssociate: [sr associate, sr. associate], Counsel: [of counsel]}
      practiceAreas: {type: text, list: true, aliases: [practice area]}
      barAdmissions: {type: text, list: true, aliases: [bar admission]}
      email: {type: text}

  Client:
    description: A client of the firm.
    table: clients
    identity: {format: 'CLT-\d+', keys: [client_id], alongWith: [client_name]}
    nameFields: [name, shortName]
    fields:
      id: {type: text, required: true}
      name: {type: text, required: true}
      shortName: {type: text}
      industry: {type: text}
      jurisdiction: {type: text}
      tier: {type: enum, values: [Platinum, Gold, Silver, Standard]}
      primaryPartnerId: {type: reference, to: Attorney, aliases: [primary partner]}
